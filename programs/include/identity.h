/* A task's identity and name, from a per-CPU cache, since reading them costs more than a probe. */
#pragma once

#include "task.h"

#ifdef HOTPROBE_NO_KERNEL_TYPES
#include "start_times.h"
#endif

#define IDENTITY_CACHE_BITS 4
/* Too short for a task to exit and its address to be reused, which takes an RCU grace period. */
#define IDENTITY_LIFETIME_NS 100000

struct identity_cache {
	struct cached_identity {
		u64 address, read_ns;
		struct task_identity identity;
		struct task_name name;
	} entries[1 << IDENTITY_CACHE_BITS];
};

BPF_PERCPU_ARRAY(identity_caches, struct identity_cache, 1);

static void read_identity(struct task task, bool of_thread, struct cached_identity *entry)
{
	struct ids *ids = &entry->identity.ids;

	read_ids(task, ids);
#ifdef HOTPROBE_NO_KERNEL_TYPES
	/* The leader cannot be reached, so another thread's name serves only until it has run. */
	entry->name.read_ns = of_thread || ids->tid == ids->pid ? entry->read_ns : 1;
	entry->identity.start_ns = find_start_time(of_thread ? ids->tid : ids->pid);
#else
	if (!of_thread && ids->tid != ids->pid)
		task = (struct task){ FETCH(task.pointer->group_leader), false };
	/* A thread that calls exec takes the leader's start time with its ID. */
	entry->identity.start_ns = FETCH(task.pointer->start_time);
	entry->name.read_ns = entry->read_ns;
#endif
	read_comm(task, entry->name.comm);
	if (!of_thread)
		ids->tid = 0;
}

/* Of the thread, or of its process. A program must always ask for the same of the two. */
static struct cached_identity *identify(struct task task, bool of_thread, u64 now_ns)
{
	int zero = 0;
	u64 address = (u64)task.pointer;
	struct identity_cache *cache = identity_caches.lookup(&zero);

	if (!cache)
		return NULL;

	struct cached_identity *entry = &cache->entries[hash_address(address, IDENTITY_CACHE_BITS)];
	if (entry->address != address || now_ns - entry->read_ns >= IDENTITY_LIFETIME_NS) {
		entry->address = address;
		entry->read_ns = now_ns;
		read_identity(task, of_thread, entry);
	}
	return entry;
}
