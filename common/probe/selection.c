#include "probe/selection.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "include/shared.h"
#include "probe/attach.h"
#include "probe/map.h"
#include "system/cgroup.h"
#include "system/tracefs.h"

constexpr int EXITING_IDS_SIZE = 4096;
/* A process tree that forks all the time has new members at every scan. */
constexpr int DESCENDANT_SCAN_LIMIT = 3;

bool selection_is_everything(const struct selection *selection)
{
	return !selection->processes.count && !selection->threads.count && !selection->comm &&
	       !selection->cgroup && !selection->follow_children;
}

static bool is_cgroup_directory(const char *path)
{
	struct statfs file_system;

	return statfs(path, &file_system) == 0 && file_system.f_type == CGROUP2_SUPER_MAGIC;
}

/* `path` is a directory, or else a path as /proc/PID/cgroup shows it. */
[[nodiscard]] static char *find_cgroup_directory(const char *path)
{
	AUTO_FREE char *mounted =
		is_cgroup_directory(path) ? nullptr : cgroup_find_directory("", path);

	return must(strdup(mounted && is_cgroup_directory(mounted) ? mounted : path));
}

[[nodiscard]] static bool resolve_cgroup(struct selection *selection)
{
	selection->cgroup_directory = find_cgroup_directory(selection->cgroup);

	AUTO_CLOSE int directory =
		open(selection->cgroup_directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statfs file_system;
	struct stat status;

	if (directory < 0 || fstatfs(directory, &file_system) != 0 ||
	    fstat(directory, &status) != 0)
		return fail_errno("--cgroup %s", selection->cgroup);
	if (file_system.f_type != CGROUP2_SUPER_MAGIC)
		return fail("--cgroup %s is %s; give a directory below a cgroup2 mount, which "
			    "`findmnt -t cgroup2` shows, or the path after 0:: in /proc/PID/cgroup",
			    selection->cgroup,
			    file_system.f_type == CGROUP_SUPER_MAGIC ? "a cgroup v1"
								     : "not a cgroup");
	if (cgroup_exceeds_depth(selection->cgroup_directory, CGROUP_DEPTH_LIMIT))
		return fail("--cgroup %s has descendants deeper than the limit of %d levels; give "
			    "a cgroup further down",
			    selection->cgroup, CGROUP_DEPTH_LIMIT);
	/* A cgroup's ID is its inode number. */
	selection->cgroup_id = status.st_ino;
	return true;
}

[[nodiscard]] static bool check_alive(pid_t id, struct task_status *status)
{
	AUTO_FREE_ARRAY task_ids threads = {};

	if (!task_read_status(id, status))
		return false;
	/* A process whose first thread has exited shows as a zombie while the others go on. */
	if (status->state == 'Z')
		task_list_threads(id, &threads);
	return status->state != 'Z' || threads.count > 1 || fail("process %d has exited", id);
}

bool selection_resolve(struct selection *selection)
{
	struct task_status status;
	size_t leaders = 0;

	FOR_EACH (id, selection->threads) {
		if (!check_alive(*id, &status))
			return false;
	}
	FOR_EACH (id, selection->processes) {
		if (!check_alive(*id, &status))
			return false;
		if (status.pid == *id)
			selection->processes.items[leaders++] = *id;
		else
			APPEND(selection->threads, *id);
	}
	selection->processes.count = leaders;
	return !selection->cgroup || resolve_cgroup(selection);
}

static int64_t parameter_for(const task_ids *ids)
{
	return ids->count == 0 ? ANY : ids->count == 1 ? ids->items[0] : LISTED;
}

/* With several targets the run outlives the first to exit, whose ID can then be reused. */
static bool is_listed(const struct selection *selection)
{
	return selection->processes.count + selection->threads.count > 1;
}

void selection_set_parameters(const struct selection *selection, struct parameters *parameters)
{
	int64_t comm[2] = {};

	if (selection->comm)
		memcpy(comm, selection->comm, strnlen(selection->comm, COMM_SIZE - 1));
	parameters_set(parameters, "PID",
		       is_listed(selection) ? LISTED : parameter_for(&selection->processes));
	parameters_set(parameters, "TID",
		       is_listed(selection) && selection->threads.count
			       ? LISTED
			       : parameter_for(&selection->threads));
	parameters_set(parameters, "FOLLOW_CHILDREN", selection->follow_children);
	parameters_set(parameters, "COMM_FIRST_HALF", comm[0]);
	parameters_set(parameters, "COMM_SECOND_HALF", comm[1]);
	/* It decides whether the cgroup headers, which are slow to compile, are included. */
	parameters_set_constant(parameters, "MATCH_CGROUP", selection->cgroup != nullptr);
	parameters_set(parameters, "CGROUP_ID", (int64_t)selection->cgroup_id);
	/* Left to the verifier to drop, this code would double the time of every load. */
	parameters_set_constant(parameters, "IN_PID_NAMESPACE", !tasks_in_initial_namespace());
}

[[nodiscard]] static bool write_id_bits(int map, const task_ids *ids, enum id_bitmap bitmap)
{
	FOR_EACH (id, *ids) {
		int index = (int)bitmap * ID_BITMAP_WORDS + *id / 64;
		uint64_t word;

		if (!map_read(map, &index, &word))
			return false;
		word |= UINT64_C(1) << *id % 64;
		if (!map_write(map, &index, &word))
			return false;
	}
	return true;
}

/* Without the kernel's types, only the classic tracepoint gives the new task's ID. */
[[nodiscard]] static bool attach_to_new_tasks(struct probe *probe, bool has_kernel_types)
{
	static const char field[] = " pid;\toffset:";

	if (has_kernel_types)
		return attach_raw_tracepoint(probe, "on_new_task", "task_newtask") &&
		       attach_raw_tracepoint(probe, "mark_exit", "sched_process_exit") &&
		       attach_raw_tracepoint(probe, "unlist_process", "sched_process_free");

	AUTO_FREE char *format = tracefs_read_event("task", "task_newtask", "format");
	const char *offset = format ? strstr(format, field) : nullptr;
	if (!offset)
		return format && fail("the tracepoint task:task_newtask has no field 'pid'");
	probe_set_parameter(probe, "NEW_TASK_ID_OFFSET",
			    strtol(offset + strlen(field), nullptr, 10));
	return attach_tracepoint(probe, "on_new_task", "task", "task_newtask");
}

/* A descendant that forks before it is listed has a child that only another scan finds. */
[[nodiscard]] static bool list_existing_descendants(const struct selection *selection,
						    struct probe *probe)
{
	AUTO_FREE_ARRAY task_ids listed = {};
	bool has_new = true;

	for (int scan = 0; has_new && scan < DESCENDANT_SCAN_LIMIT; scan++) {
		task_ids found = list_descendants(&selection->processes, &selection->threads);
		bool succeeded = true;

		has_new = false;
		FOR_EACH (pid, found) {
			if (succeeded && !task_ids_contain(&listed, *pid))
				has_new = succeeded =
					probe_run(probe, "list_process", (uint64_t)*pid);
		}
		free(listed.items);
		listed = found;
		if (!succeeded)
			return false;
	}
	return true;
}

[[nodiscard]] static bool start_listing(struct selection *selection, struct probe *probe,
					bool has_kernel_types)
{
	uint32_t word_count =
		(1U + (selection->threads.count ? LISTED_THREADS : EXITED_PROCESSES)) *
		ID_BITMAP_WORDS;
	int map =
		probe_map(probe, &(struct map_shape){ "listed_ids", BPF_MAP_TYPE_ARRAY, sizeof(int),
						      sizeof(uint64_t), word_count });

	selection->listed_ids_map = map;
	return map >= 0 && write_id_bits(map, &selection->processes, LISTED_PROCESSES) &&
	       write_id_bits(map, &selection->threads, LISTED_THREADS) &&
	       attach_to_new_tasks(probe, has_kernel_types) &&
	       (!selection->follow_children || list_existing_descendants(selection, probe));
}

[[nodiscard]] static bool start_namespace(struct probe *probe)
{
	struct map_shape exiting = { "exiting_ids", BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t),
				     sizeof(struct ids),
				     /* Each CPU takes free entries 128 at a time. */
				     .max_entries =
					     EXITING_IDS_SIZE + 128 * (uint32_t)map_cpu_count() };

	return probe_map(probe, &exiting) >= 0 && probe_run(probe, "learn_namespace", 0) &&
	       attach_raw_tracepoint(probe, "remember_ids", "sched_process_exit");
}

bool selection_start(struct selection *selection, struct probe *probe, bool has_kernel_types)
{
	return (tasks_in_initial_namespace() || start_namespace(probe)) &&
	       (!(is_listed(selection) || selection->follow_children) ||
		start_listing(selection, probe, has_kernel_types));
}

/* The probes' own list, because /proc forgets the ancestors of a process whose parent exits. */
static task_ids list_followed_processes(const struct selection *selection)
{
	task_ids processes = list_processes();
	size_t kept_count = 0;
	int word_index = -1;
	uint64_t word = 0;

	FOR_EACH (pid, processes) {
		if (word_index != *pid / 64) {
			word_index = *pid / 64;
			if (!map_read(selection->listed_ids_map, &word_index, &word))
				word = 0;
		}
		if (word >> *pid % 64 & 1)
			processes.items[kept_count++] = *pid;
	}
	processes.count = kept_count;
	return processes;
}

static task_ids list_selected_processes(const struct selection *selection)
{
	task_ids processes = {};

	if (!selection->processes.count && !selection->threads.count)
		return list_processes();
	if (selection->follow_children)
		processes = list_followed_processes(selection);
	FOR_EACH (pid, selection->processes)
		APPEND(processes, *pid);
	task_ids_sort(&processes);
	return processes;
}

/* `cgroup_tids` is sorted. */
static void add_if_selected(const struct selection *selection, const task_ids *cgroup_tids,
			    pid_t pid, pid_t tid, thread_statuses *threads)
{
	struct thread_status status;

	if ((!selection->cgroup || task_ids_contain(cgroup_tids, tid)) &&
	    thread_read_status(pid, tid, &status) && status.state != 'Z' && status.state != 'X' &&
	    (!selection->comm || strcmp(status.comm, selection->comm) == 0))
		APPEND(*threads, status);
}

thread_statuses selection_list_threads(const struct selection *selection)
{
	AUTO_FREE_ARRAY task_ids processes = list_selected_processes(selection);
	AUTO_FREE_ARRAY task_ids cgroup_tids =
		selection->cgroup ? list_cgroup_threads(selection->cgroup_directory) : (task_ids){};
	thread_statuses threads = {};
	struct task_status status;

	FOR_EACH (pid, processes) {
		AUTO_FREE_ARRAY task_ids tids = {};

		if (pid == processes.items || pid[-1] != *pid)
			task_list_threads(*pid, &tids);
		FOR_EACH (tid, tids)
			add_if_selected(selection, &cgroup_tids, *pid, *tid, &threads);
	}
	FOR_EACH (tid, selection->threads) {
		if (task_read_status(*tid, &status) && !task_ids_contain(&processes, status.pid))
			add_if_selected(selection, &cgroup_tids, status.pid, *tid, &threads);
	}
	return threads;
}

size_t selection_count_left_out(const struct selection *selection)
{
	if (selection->follow_children)
		return 0;

	AUTO_FREE_ARRAY task_ids descendants =
		list_descendants(&selection->processes, &selection->threads);
	/* The command itself is one if it traces the shell that started it. */
	return descendants.count - task_ids_contain(&descendants, getpid());
}

void selection_release(struct selection *selection)
{
	free(selection->processes.items);
	free(selection->threads.items);
	free(selection->cgroup_directory);
}
