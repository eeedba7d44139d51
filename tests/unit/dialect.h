/* Enough of libbcc's dialect and of the kernel to run the text named by PROGRAM as plain C. */
#pragma once
/* The text is written for libbcc's warnings, which another test checks. */
#pragma GCC system_header

#include <linux/pid.h>

#include "testing.h"

#include "base/hash.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

struct pt_regs;
struct bpf_raw_tracepoint_args {
	u64 args[3];
};

/* Where and when the next probe runs. */
static struct {
	u64 now_ns;
	u32 cpu;
	struct task_struct *current;
} kernel;

static u64 get_current_task(void)
{
	return (u64)kernel.current;
}

#define BPF_FUNC_get_current_task get_current_task
#define BPF_RB_FORCE_WAKEUP 0
#define bpf_ktime_get_ns() kernel.now_ns
#define bpf_get_smp_processor_id() kernel.cpu
#define bpf_get_current_pid_tgid() ((u64)kernel.current->tgid << 32 | kernel.current->pid)
#define bpf_get_current_comm(to, size) memcpy(to, kernel.current->comm, size)
#define bpf_probe_read_kernel(to, size, from) memcpy(to, from, size)
#define bpf_probe_read_kernel_str bpf_probe_read_kernel
#define lock_xadd(place, addend) (*(place) += (addend))

/* The entries of all maps. An array's comes to be when it is first looked up. */
static struct map_entry {
	struct map_key {
		const void *map;
		u64 cpu, bytes[3];
	} key;
	UT_hash_handle hh;
	u64 value[4096];
} *map_entries;

static struct map_entry *find_in_map(struct map_key key, const void *bytes, size_t size, bool adds)
{
	memcpy(key.bytes, bytes, size);
	return adds ? HASHED_ENSURE(map_entries, &key) : HASHED_FIND(map_entries, &key);
}

#define MAP(name, key_type, value_type, is_array, is_per_cpu)                                   \
	static void *name##_lookup(const void *key);                                            \
	static int name##_update(const void *key, const void *value);                           \
	static int name##_delete(const void *key);                                              \
	static const struct {                                                                   \
		void *(*lookup)(const void *key);                                               \
		int (*insert)(const void *key, const void *value);                              \
		int (*update)(const void *key, const void *value);                              \
		int (*delete)(const void *key);                                                 \
	} name = { name##_lookup, name##_update, name##_update, name##_delete };                \
	static struct map_entry *name##_find(const void *key, bool adds)                        \
	{                                                                                       \
		return find_in_map((struct map_key){ &name, is_per_cpu ? kernel.cpu : 0 }, key, \
				   sizeof(key_type), adds);                                     \
	}                                                                                       \
	static void *name##_lookup(const void *key)                                             \
	{                                                                                       \
		struct map_entry *entry = name##_find(key, is_array);                           \
		return entry ? entry->value : nullptr;                                          \
	}                                                                                       \
	static int name##_update(const void *key, const void *value)                            \
	{                                                                                       \
		memcpy(name##_find(key, true)->value, value, sizeof(value_type));               \
		return 0;                                                                       \
	}                                                                                       \
	static int name##_delete(const void *key)                                               \
	{                                                                                       \
		struct map_entry *entry = name##_find(key, true);                               \
		HASHED_REMOVE(map_entries, entry);                                              \
		return 0;                                                                       \
	}                                                                                       \
	static_assert(sizeof(key_type) <= sizeof(map_entries->key.bytes) &&                     \
			      sizeof(value_type) <= sizeof(map_entries->value),                 \
		      #name)

#define BPF_HASH(name, key_type, value_type, size) MAP(name, key_type, value_type, false, false)
#define BPF_TABLE(kind, key_type, value_type, name, size) BPF_HASH(name, key_type, value_type, size)
#define BPF_ARRAY(name, value_type, size) MAP(name, int, value_type, true, false)
#define BPF_PERCPU_ARRAY(name, value_type, size) MAP(name, int, value_type, true, true)
#define BPF_RINGBUF_OUTPUT(name, size)                   \
	static const struct {                            \
		int (*ringbuf_output)(void *, u64, u64); \
	} name

/* The parameters that select every task. No aggregation fills, so its ring is never used. */
#define PID ANY
#define TID ANY
#define OWN_PID ANY
#define FOLLOW_CHILDREN 0
#define COMM_FIRST_HALF 0
#define COMM_SECOND_HALF 0
#define MATCH_CGROUP 0
#define IN_PID_NAMESPACE 0
#define NEW_TASK_ID_OFFSET 0
#define AGGREGATION_SIZE UINT32_MAX

/* libc has one too. */
#define on_exit program_on_exit

#include PROGRAM

static u64 total_losses(void)
{
	u64 total = 0;

	for (int cause = 0; cause < LOSS_CAUSES; cause++)
		total += *(u64 *)losses.lookup(&cause);
	return total;
}

/* Visits each entry of the aggregation, wherever the program has put it. */
static inline void visit_sums(void (*visit)(const struct aggregation_key *key,
					    const struct aggregation_value *sums, void *context),
			      void *context)
{
	FOR_EACH_HASHED (entry, map_entries) {
		const struct aggregation_cache *cache = (const void *)entry->value;

		if (entry->key.map == &aggregation_even)
			visit((const void *)entry->key.bytes, (const void *)entry->value, context);
		for (size_t i = 0;
		     entry->key.map == &aggregation_caches && i < AGGREGATION_CACHE_SIZE; i++) {
			if (cache->entries[i].is_used)
				visit(&cache->entries[i].key, &cache->entries[i].value, context);
		}
	}
}
