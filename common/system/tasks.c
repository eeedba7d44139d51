#include "system/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"

/* PROC_PID_INIT_INO, which is part of the kernel's interface. */
constexpr unsigned INITIAL_NAMESPACE_INODE = 0xEFFFFFFCU;
/* Room for new tasks, and for those that have exited but that the kernel has not freed yet. */
constexpr unsigned SPARE_ENTRIES = 24576U;

/* After `unshare --pid` alone, /proc still numbers tasks as the outer namespace does. */
[[nodiscard]] static bool check_proc_is_ours(void)
{
	char self[16] = "";
	uint64_t pid;

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    !parse_integer(self, 1, TASK_ID_LIMIT, &pid) || (pid_t)pid != getpid())
		return fail("/proc does not belong to this PID namespace; mount one that does");
	return true;
}

bool task_read_status(pid_t id, struct task_status *status)
{
	if (!check_proc_is_ours())
		return false;

	/* `status` escapes the name, so it is safe to search, but only `comm` has it whole. */
	AUTO_FREE char *fields = file_read_text("/proc/%d/status", id);
	AUTO_FREE char *comm = file_read_text("/proc/%d/comm", id);
	const char *state = fields ? strstr(fields, "\nState:\t") : nullptr;
	const char *pid = fields ? strstr(fields, "\nTgid:\t") : nullptr;

	if (!comm && error_is_descriptor_limit())
		return false;
	if (!comm || !state || !pid)
		return fail("there is no process or thread %d", id);
	*status = (struct task_status){
		.pid = (pid_t)strtol(strchr(pid, '\t'), nullptr, 10),
		.state = strchr(state, '\t')[1],
	};
	snprintf(status->comm, sizeof(status->comm), "%s", comm);
	return true;
}

void task_list_directory(const char *path, task_ids *ids)
{
	DIR *directory = opendir(path);
	uint64_t id;

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (parse_integer(entry->d_name, 1, TASK_ID_LIMIT, &id))
			APPEND(*ids, (pid_t)id);
	}
	closedir(directory);
}

void task_list_threads(pid_t pid, task_ids *threads)
{
	AUTO_FREE char *path = format_string("/proc/%d/task", pid);

	task_list_directory(path, threads);
}

bool thread_exists(pid_t pid, pid_t tid)
{
	return tgkill(pid, tid, 0) == 0 || errno == EPERM;
}

int task_open_process(pid_t pid)
{
	int descriptor = (int)syscall(SYS_pidfd_open, pid, 0);

	if (descriptor < 0)
		error_set_errno("cannot watch process %d%s", pid,
				errno == ENOSYS ? " (pidfd_open needs Linux 5.3)" : "");
	return descriptor;
}

bool tasks_in_initial_namespace(void)
{
	struct stat status;

	/* The file is missing from a kernel that has no PID namespaces. */
	return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == INITIAL_NAMESPACE_INODE;
}

uint32_t tasks_table_size(void)
{
	AUTO_FREE char *load = file_read_text("/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : nullptr;
	uint32_t threads = slash ? (uint32_t)strtoul(slash + 1, nullptr, 10) : 0;

	return 2 * threads + SPARE_ENTRIES;
}
