/*
 * Found in place of uapi/linux/bpf.h when the kernel's is newer than libbcc's. The helper has
 * defined the guard that the two share, so that libbcc's copy was skipped.
 */
#pragma once

#undef _UAPI__LINUX_BPF_H__
#include_next <uapi/linux/bpf.h>
