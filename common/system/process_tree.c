#include "system/process_tree.h"

#include <fts.h>
#include <string.h>

#include "base/file.h"
#include "base/search.h"

/* One ID on each line, for every thread that can exist. */
constexpr size_t ID_LIST_SIZE_LIMIT = 8 * (size_t)TASK_ID_LIMIT;

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

void task_ids_sort(task_ids *ids)
{
	SORT(*ids, compare_ids);
}

bool task_ids_contain(const task_ids *sorted_ids, pid_t id)
{
	return sorted_ids->count &&
	       bsearch(&id, sorted_ids->items, sorted_ids->count, sizeof(id), compare_ids);
}

task_ids list_processes(void)
{
	task_ids processes = {};

	task_list_directory("/proc", &processes);
	return processes;
}

bool thread_read_status(pid_t pid, pid_t tid, struct thread_status *status)
{
	AUTO_FREE char *line = file_read_text("/proc/%d/task/%d/stat", pid, tid);
	/* The name can hold parentheses itself. */
	const char *name = line ? strchr(line, '(') : nullptr,
		   *end = name ? strrchr(name, ')') : nullptr;

	if (!end || strlen(end) < strlen(") S 1"))
		return false;
	*status = (struct thread_status){ tid, pid, (pid_t)strtol(end + 3, nullptr, 10), end[2] };
	snprintf(status->comm, sizeof(status->comm), "%.*s", (int)(end - name - 1), name + 1);
	return true;
}

/* Appends the IDs that the file lists. Returns whether it could be read. */
static bool read_ids(const char *path, task_ids *ids)
{
	AUTO_FREE char *text = file_read(path, ID_LIST_SIZE_LIMIT, nullptr);
	long id;

	for (char *rest = text; rest && *(rest += strspn(rest, " \n"));) {
		/* A cgroup lists a task of another PID namespace as 0. */
		if ((id = strtol(rest, &rest, 10)) > 0)
			APPEND(*ids, (pid_t)id);
	}
	return text;
}

/* The file needs CONFIG_PROC_CHILDREN, and can skip a child while others exit. */
static bool read_children(pid_t tid, task_ids *children)
{
	AUTO_FREE char *path = format_string("/proc/%d/task/%d/children", tid, tid);

	return read_ids(path, children);
}

/* It spares a scan of all processes. */
static bool may_have_children(const task_ids *processes)
{
	AUTO_FREE_ARRAY task_ids threads = {};
	AUTO_FREE_ARRAY task_ids children = {};

	FOR_EACH (pid, *processes)
		task_list_threads(*pid, &threads);
	FOR_EACH (tid, threads) {
		if (!read_children(*tid, &children) || children.count)
			return true;
	}
	return false;
}

struct parent_link {
	pid_t parent, child;
};

typedef ARRAY_OF(struct parent_link) parent_links;

/* Sorted by parent. */
static parent_links read_parent_links(void)
{
	AUTO_FREE_ARRAY task_ids processes = list_processes();
	struct thread_status status;
	parent_links links = {};

	FOR_EACH (pid, processes) {
		if (thread_read_status(*pid, *pid, &status))
			APPEND(links, (struct parent_link){ status.parent, *pid });
	}
	SORT(links, compare_ids);
	return links;
}

/* Each link is followed once, which also ends a cycle that reused IDs can make. */
static void take_children(parent_links *links, pid_t parent, task_ids *children)
{
	for (size_t index = PARTITION_POINT(*links, item, item->parent < parent);
	     index < links->count && links->items[index].parent == parent; index++) {
		struct parent_link *link = &links->items[index];

		if (link->child)
			APPEND(*children, link->child);
		link->child = 0;
	}
}

task_ids list_descendants(const task_ids *processes, const task_ids *threads)
{
	task_ids descendants = {};

	FOR_EACH (tid, *threads)
		read_children(*tid, &descendants);
	if (!descendants.count && !may_have_children(processes))
		return descendants;

	AUTO_FREE_ARRAY parent_links links = read_parent_links();
	FOR_EACH (link, links) {
		FOR_EACH (pid, *processes)
			link->child = link->child == *pid ? 0 : link->child;
	}
	FOR_EACH (pid, *processes)
		take_children(&links, *pid, &descendants);
	for (size_t i = 0; i < descendants.count; i++)
		take_children(&links, descendants.items[i], &descendants);
	task_ids_sort(&descendants);
	return descendants;
}

task_ids list_cgroup_threads(const char *directory)
{
	FTS *walk = fts_open((char *[]){ (char *)directory, nullptr },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, nullptr);
	task_ids threads = {};

	if (!walk)
		return threads;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (strcmp(entry->fts_name, "cgroup.threads") == 0)
			read_ids(entry->fts_path, &threads);
	}
	fts_close(walk);
	task_ids_sort(&threads);
	return threads;
}
