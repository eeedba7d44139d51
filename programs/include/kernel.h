/* The includes that a text starts with are precompiled, which is what makes an edit quick. */
#pragma once

#include <linux/pid.h>
#include <linux/sched.h>
#if MATCH_CGROUP
#include <linux/cgroup-defs.h>
#include <linux/kernfs.h>
#endif
