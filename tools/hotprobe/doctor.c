#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "attach/kprobe.h"
#include "base/file.h"
#include "base/text.h"
#include "command/usage.h"
#include "compile/compile.h"
#include "probe/attach.h"
#include "probe/map.h"
#include "system/kernel_symbols.h"
#include "system/perf_event.h"
#include "system/privilege.h"
#include "system/tracefs.h"

#include "subcommands.h"

constexpr int TRIAL_SLEEPS = 5;

extern const char doctor_program[];

struct findings {
	bool probe_runs, has_types, has_kprobes, has_perf_events, has_symbols, has_tracefs;
	bool has_cycles, has_cache_events;
};

PRINTF_LIKE(3) static bool tell(const char *subject, bool is_well, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_string_from(format, arguments);
	va_end(arguments);
	text_make_printable(text, "\n");
	printf("  %-3s %-16s %s\n", is_well ? "ok" : "NO", subject, text);
	fflush(stdout);
	return is_well;
}

/* For a check that has just been made, and has left an error if it failed. */
[[nodiscard]] static bool tell_outcome(const char *subject, bool is_well, const char *if_well)
{
	return tell(subject, is_well, "%s", is_well ? if_well : error_message());
}

[[nodiscard]] static bool check_headers(struct headers *headers)
{
	AUTO_FREE char *remedy = headers_remedy();
	bool has_btf = file_exists(KERNEL_BTF_PATH), found = headers_find(headers, nullptr, false);

	if (!found)
		tell("headers", false, "%s", error_message());
	else if (headers->source <= HEADERS_KHEADERS)
		tell("headers", true, "%s", headers->build_tree ?: "kheaders: " KHEADERS_PATH);
	else
		tell("headers", false, "%s. For all of the kernel's macros%s, %s",
		     headers->passed_over, has_btf ? "" : " and types", remedy);
	tell("BTF", has_btf,
	     has_btf ? KERNEL_BTF_PATH : "only kfunc probes need it, where there are headers");
	return found;
}

static bool can_open_event(const char *name)
{
	struct perf_event_attr attributes = {};
	AUTO_CLOSE int event =
		perf_event_parse(name, &attributes) ? perf_event_open_anywhere(attributes) : -1;

	return event >= 0;
}

[[nodiscard]] static bool check_hardware_event(const char *name)
{
	bool is_available = can_open_event(name);

	if (!is_available && perf_event_is_unsupported(errno))
		error_set(
			"no hardware counter for this event; a VM needs a virtual PMU that has it");
	return tell_outcome(name, is_available, "available");
}

static void check_hardware_events(struct findings *findings)
{
	findings->has_cycles = check_hardware_event("cycles");
	findings->has_cache_events = check_hardware_event("cache-references");
	findings->has_cache_events &= check_hardware_event("cache-misses");
}

static void check_kernel(struct findings *findings)
{
	AUTO_FREE char *format = tracefs_read_event("sched", "sched_switch", "format");

	findings->has_tracefs = tell_outcome("tracefs", format != nullptr,
					     file_exists(TRACEFS_PATH "/events")
						     ? TRACEFS_PATH
						     : "not mounted, and it need not be");
	findings->has_kprobes = kprobes_are_available();
	tell("kprobes", findings->has_kprobes,
	     findings->has_kprobes ? "available" : "boot a kernel built with CONFIG_KPROBE_EVENTS");
	findings->has_perf_events =
		tell_outcome("perf events", can_open_event("cpu-clock"), "available");
	check_hardware_events(findings);

	struct symbol_table *symbols = kernel_symbols_load(KALLSYMS_PATH);
	findings->has_symbols = tell_outcome("symbols", symbols != nullptr, KALLSYMS_PATH);
	symbol_table_free(symbols);
}

static void check_cache(void)
{
	AUTO_FREE char *path = cache_default_path();
	struct cache *cache = cache_open(path);

	if (cache && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0)
		tell("cache", true, "%s", path);
	else if (cache)
		tell("cache", false,
		     "cannot write to %s: %m. Each start will compile; set HOTPROBE_CACHE_DIR",
		     path);
	else
		tell("cache", false, "%s. Each start will compile; set HOTPROBE_CACHE_DIR",
		     error_message());
	cache_close(cache);
}

[[nodiscard]] static bool count_own_switches(struct probe *probe, bool has_types)
{
	int map = probe_map(probe, &(struct map_shape){ "switches", BPF_MAP_TYPE_ARRAY, sizeof(int),
							sizeof(uint64_t) });
	uint64_t switches = 0, agreeing = 0;

	if (map < 0 || !attach_raw_tracepoint(probe, "count_switch", "sched_switch"))
		return false;
	for (int i = 0; i < TRIAL_SLEEPS; i++)
		usleep(2000);
	probe_detach(probe);
	if (!map_read(map, &(int){ 0 }, &switches) || !map_read(map, &(int){ 1 }, &agreeing))
		return false;
	if (switches == 0)
		return fail("it saw none of this process's %d sleeps", TRIAL_SLEEPS);
	return !has_types || agreeing == switches ||
	       fail("it read a wrong ID from task_struct: the headers do not fit this kernel");
}

[[nodiscard]] static bool run_probe(const struct headers *headers)
{
	struct parameters parameters = {};
	/* Not from the cache, because the compiler is part of what is tried. */
	struct compile_request request = { "doctor.c", doctor_program, .parameters = &parameters,
					   .headers = headers, .interrupt = -1 };
	int64_t comm[2] = {};

	prctl(PR_GET_NAME, comm);
	parameters_set(&parameters, "DOCTOR_COMM", comm[0]);
	parameters_set_constant(&parameters, "IN_PID_NAMESPACE", false);

	struct probe *probe = probe_compile(&request, &(bool){});
	bool works = probe && count_own_switches(probe, headers->source != HEADERS_NONE);
	probe_free(probe);
	return works;
}

static void tell_of_commands(const struct findings *findings)
{
	static const char no_probe[] = "no probe runs; see above",
			  no_types[] = "needs headers or BTF";
	const char *unless_types = !findings->probe_runs  ? no_probe
				   : !findings->has_types ? no_types
							  : nullptr;
	const char *unless_events = !findings->probe_runs        ? no_probe
				    : !findings->has_perf_events ? "needs perf events"
								 : nullptr;
	const struct {
		const char *name, *obstacle, *limit;
	} commands[] = {
		{ "cpudist", findings->probe_runs ? nullptr : no_probe,
		  findings->has_types ? nullptr : "only its on-CPU time" },
		{ "migcost", unless_types,
		  findings->has_kprobes ? nullptr : "without the resume phase" },
		{ "taskwatch", unless_types,
		  findings->has_kprobes ? nullptr
					: "with throttling only from the cgroup's cpu.stat" },
		{ "llcstat", unless_events,
		  findings->has_cache_events ? nullptr
		  : findings->has_cycles     ? "only with --events other than the cache events"
					     : "only with software --events" },
		{ "sysflame", unless_events,
		  findings->has_symbols ? nullptr : "with addresses in place of names" },
		{ "hotprobe run", findings->probe_runs ? nullptr : no_probe,
		  !findings->has_kprobes   ? "without kprobes"
		  : !findings->has_tracefs ? "without classic tracepoints"
					   : nullptr },
	};

	puts("\nCommands:");
	for (size_t i = 0; i < countof(commands); i++) {
		if (commands[i].obstacle)
			tell(commands[i].name, false, "%s", commands[i].obstacle);
		else
			tell(commands[i].name, true, "works%s%s", commands[i].limit ? ", " : "",
			     commands[i].limit ?: "");
	}
}

int doctor_main(int argc, char **argv)
{
	static const struct usage usage = {
		.name = "hotprobe doctor",
		.synopsis = "",
		.summary = "Says what works on this machine, and how to mend what does not.",
		.examples = "  sudo hotprobe doctor\n",
	};
	struct findings findings = {};
	struct headers headers;
	struct utsname kernel;

	usage_parse_plain(&usage, argc, argv);
	uname(&kernel);
	printf("Linux %s on %s:\n", kernel.release, kernel.machine);

	privilege_raise_limits();

	bool may_trace = tell_outcome("privilege", privilege_check_capabilities(),
				      "may load tracing programs");
	may_trace &=
		tell_outcome("lockdown", privilege_check_lockdown(), "does not forbid tracing");
	may_trace &= check_headers(&headers);
	findings.has_types = headers.source != HEADERS_NONE;
	check_kernel(&findings);
	check_cache();
	findings.probe_runs =
		tell_outcome("probe", may_trace ? run_probe(&headers) : fail("not tried"),
			     "compiled, attached, and counted this process's switches");
	headers_release(&headers);
	tell_of_commands(&findings);
	exit_after_printing(findings.probe_runs || fail("tracing does not work here yet"));
}
