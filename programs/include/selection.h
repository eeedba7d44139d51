/* Which tasks are traced: -p, --tid, --children, --comm, --cgroup and `-- CMD`. */
#pragma once

#include "losses.h"
#include "task.h"

/* Each enum id_bitmap. Unlike a hash map, it cannot fill. */
BPF_ARRAY(listed_ids, u64, 1);

static u64 *find_id_word(enum id_bitmap bitmap, u32 id)
{
	int index = bitmap * ID_BITMAP_WORDS + id / 64;

	return listed_ids.lookup(&index);
}

static bool get_id_bit(enum id_bitmap bitmap, u32 id)
{
	u64 *word = find_id_word(bitmap, id);

	return word && (*word >> id % 64 & 1);
}

/* `expected` is an ID, ANY or LISTED. */
static bool id_matches(s64 expected, struct task task, bool of_thread)
{
	bool is_listed = expected == LISTED || (FOLLOW_CHILDREN && !of_thread);

	if (!is_listed && expected == ANY)
		return false;

	u32 id = visible_id(task, of_thread);
	return is_listed ? get_id_bit(of_thread ? LISTED_THREADS : LISTED_PROCESSES, id)
			 : id == expected;
}

static bool has_selected_id(struct task task)
{
	return id_matches(PID, task, false) || id_matches(TID, task, true);
}

static bool has_selected_comm(struct task task)
{
	u64 comm[2] = {};

	if (task.is_current)
		bpf_get_current_comm(comm, COMM_SIZE);
	else
		bpf_probe_read_kernel_str(comm, COMM_SIZE, ADDRESS_OF(task.pointer->comm));
	return comm[0] == COMM_FIRST_HALF && comm[1] == COMM_SECOND_HALF;
}

/* The cgroup helpers see only the current task, which is the wrong one for a wake-up. */
static bool is_in_selected_cgroup(struct task task)
{
#if MATCH_CGROUP
	struct css_set *set = FETCH(task.pointer->cgroups);
	struct cgroup *cgroup = FETCH(set->dfl_cgrp);

	for (int depth = 0; cgroup && depth <= CGROUP_DEPTH_LIMIT; depth++) {
		struct kernfs_node *directory = FETCH(cgroup->kn);

		if (FETCH(directory->id) == CGROUP_ID)
			return true;
		/* `self` is a cgroup's first member. */
		cgroup = (struct cgroup *)FETCH(cgroup->self.parent);
	}
	/* It is nested too deep to tell. */
	if (cgroup)
		count_losses(LOSS_TASK_UNTRACKED, 1);
	return false;
#else
	return true;
#endif
}

static bool is_selected(struct task task)
{
	return ((PID == ANY && TID == ANY) || has_selected_id(task)) &&
	       (!COMM_FIRST_HALF || has_selected_comm(task)) && is_in_selected_cgroup(task);
}

/* Other CPUs change other bits of the word, and libbcc has no atomic operation but addition. */
static void set_id_bit(enum id_bitmap bitmap, u32 id, bool value)
{
	u64 *word = find_id_word(bitmap, id), bit = 1ULL << id % 64;

	if (word)
		lock_xadd(word, (value ? bit : 0) - (*word & bit));
}

/* Run by the command for each descendant that exists at the start. */
int list_process(struct bpf_raw_tracepoint_args *ctx)
{
	set_id_bit(LISTED_PROCESSES, ctx->args[0], true);
	return 0;
}

/* On task_newtask. It overwrites the bits of the ID's last owner, so a reused ID is not listed. */
int on_new_task(struct bpf_raw_tracepoint_args *ctx)
{
#ifdef HOTPROBE_NO_KERNEL_TYPES
	/* The context is then that of the classic tracepoint, which has the ID as a field. */
	u32 id;
	bpf_probe_read_kernel(&id, sizeof(id), (char *)ctx + NEW_TASK_ID_OFFSET);
#else
	u32 id = visible_id(TASK_ARGUMENT(ctx, 0), true);
#endif

	set_id_bit(LISTED_PROCESSES, id, FOLLOW_CHILDREN && has_selected_id(CURRENT_TASK));
	set_id_bit(EXITED_PROCESSES, id, false);
	if (TID == LISTED)
		set_id_bit(LISTED_THREADS, id, false);
	return 0;
}

/* On sched_process_exit. The process has yet to make its last switch. */
int mark_exit(struct bpf_raw_tracepoint_args *ctx)
{
	set_id_bit(EXITED_PROCESSES, visible_id(CURRENT_TASK, true), true);
	return 0;
}

/* In a PID namespace, a leader that exec has replaced still shows the ID that it handed over. */
static bool has_stale_leader_id(struct task task)
{
	u64 address = (u64)task.pointer;
	struct ids *remembered = IN_PID_NAMESPACE ? exiting_ids.lookup(&address) : NULL;

	return remembered && remembered->tid == remembered->pid &&
	       kernel_id(task, true) != kernel_id(task, false);
}

/* On sched_process_free, in case the kernel does not report the next task to take the ID. */
int unlist_process(struct bpf_raw_tracepoint_args *ctx)
{
	struct task task = TASK_ARGUMENT(ctx, 0);
	u32 id = visible_id(task, true);

	if (get_id_bit(EXITED_PROCESSES, id) && !has_stale_leader_id(task))
		set_id_bit(LISTED_PROCESSES, id, false);
	return 0;
}
