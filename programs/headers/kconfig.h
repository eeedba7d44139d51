/*
 * Stands in for the kernel's headers on a machine that has none. libbcc includes it first, as
 * linux/kconfig.h; the other headers that libbcc insists on are installed empty beside it.
 *
 * HOTPROBE_KERNEL_TYPES has what the program mentions of BTF and of definitions.h. The rest is the
 * same in every supported kernel.
 */
#pragma once

#ifdef HOTPROBE_KERNEL_TYPES
#include HOTPROBE_KERNEL_TYPES
#endif

#define CONFIG_BPF_SYSCALL 1
#if defined(__x86_64__) || defined(__aarch64__) || defined(__s390x__)
#define CONFIG_ARCH_HAS_SYSCALL_WRAPPER 1
#endif
#ifdef __x86_64__
#define CONFIG_X86_64 1
#define __PAGE_OFFSET_BASE_L4 0xffff888000000000UL
#define __PAGE_OFFSET_BASE_L5 0xff11000000000000UL
#elif defined(__aarch64__)
#define CONFIG_ARM64 1
#endif

typedef signed char __s8, s8, int8_t;
typedef unsigned char __u8, u8, uint8_t;
typedef short __s16, s16, int16_t;
typedef unsigned short __u16, u16, uint16_t, __be16, __le16, __sum16, umode_t;
typedef int __s32, s32, int32_t, pid_t;
typedef unsigned int __u32, u32, uint32_t, __be32, __le32, __wsum, uid_t, gid_t, dev_t;
typedef long long __s64, s64, int64_t, loff_t;
typedef unsigned long long __u64, u64, uint64_t, __be64, __le64;
typedef unsigned long size_t, uintptr_t;
typedef long ssize_t;
typedef _Bool bool;

#define true 1
#define false 0
#define NULL ((void *)0)

#define __aligned_u64 __u64 __attribute__((aligned(8)))
#define __always_inline inline __attribute__((always_inline))
#define __packed __attribute__((packed))
#define __user

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define offsetof(type, member) __builtin_offsetof(type, member)
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define roundup_pow_of_two(n) ((n) <= 1 ? 1UL : 1UL << (64 - __builtin_clzl((n) - 1UL)))

#define KERNEL_VERSION(major, minor, patch) \
	(((major) << 16) + ((minor) << 8) + ((patch) > 255 ? 255 : (patch)))
#define PAGE_SIZE (1UL << PAGE_SHIFT)
#define TASK_COMM_LEN 16
