#include "kernel_pid.h"

#include "probe/map.h"

/* Each run of the program takes 64 steps. */
constexpr int RUN_LIMIT = TASK_ID_LIMIT / 64;

extern const char kernel_pid_program[];

[[nodiscard]] static bool search(struct probe *probe, pid_t pid, int64_t *kernel_pid)
{
	struct pid_search state = {};
	int map = probe_map(probe, &(struct map_shape){ "search", BPF_MAP_TYPE_ARRAY, sizeof(int),
							sizeof(state) });

	if (map < 0 || !probe_run(probe, "learn_namespace", 0))
		return false;
	for (int runs = 1; !state.found && runs <= RUN_LIMIT; runs++) {
		if (!probe_run(probe, "search_on", 0) || !map_read(map, &(int){ 0 }, &state))
			return false;
		/* A process that exits sends the walk astray, so now and then it starts again. */
		if (!state.found && (runs & (runs - 1)) == 0 &&
		    !map_write(map, &(int){ 0 }, &(struct pid_search){}))
			return false;
	}
	*kernel_pid = (int64_t)state.found;
	return state.found || fail("in a PID namespace -p takes a process, and %d is none", pid);
}

bool kernel_pid_of(const struct run *run, pid_t pid, int64_t *kernel_pid)
{
	struct compile_request request = run->compiling;
	struct parameters parameters = {};

	*kernel_pid = pid;
	if (tasks_in_initial_namespace())
		return true;
	parameters_set(&parameters, "PID", pid);
	parameters_set_constant(&parameters, "IN_PID_NAMESPACE", true);
	request.name = "kernel_pid.c";
	request.text = kernel_pid_program;
	request.parameters = &parameters;

	struct probe *probe = probe_compile(&request, &(bool){});
	bool found = probe && search(probe, pid, kernel_pid);
	probe_free(probe);
	return found;
}
