#include "testing.h"

#include "system/kernel_symbols.h"
#include "system/perf_event.h"
#include "system/topology.h"

/* 256 CPUs: 2 nodes of 4 LLCs, each with 8 L2s, each with 2 cores of 2 threads. */
static void make_topology(const char *root)
{
	static const struct {
		const char *level;
		int sharers;
	} caches[] = { { "1", 2 }, { "1", 2 }, { "2", 4 }, { "3", 32 } };

	for (int cpu = 0; cpu < 256; cpu++) {
		AUTO_FREE char *siblings = format_string("%d-%d\n", cpu / 2 * 2, cpu / 2 * 2 + 1);

		put_file(siblings, "%s/cpu/cpu%d/topology/thread_siblings_list", root, cpu);
		put_file("", "%s/cpu/cpu%d/node%d/present", root, cpu, cpu / 128);
		for (size_t i = 0; i < countof(caches); i++) {
			int first = cpu / caches[i].sharers * caches[i].sharers;
			AUTO_FREE char *sharers =
				format_string("%d-%d\n", first, first + caches[i].sharers - 1);

			put_file(caches[i].level, "%s/cpu/cpu%d/cache/index%zu/level", root, cpu,
				 i);
			put_file(sharers, "%s/cpu/cpu%d/cache/index%zu/shared_cpu_list", root, cpu,
				 i);
		}
	}
}

TEST(distances_on_256_cpus)
{
	SCRATCH_DIRECTORY(root);
	struct topology *topology = topology_new(root);
	int counts[DISTANCE_COUNT] = {};

	make_topology(root);
	for (int cpu = 0; cpu < 256; cpu++)
		counts[topology_distance(topology, 133, cpu)]++;
	assert_memory_equal(counts, ((int[]){ 2, 2, 28, 96, 128 }), sizeof(counts));
	topology_free(topology);
}

TEST(kernel_symbols_have_modules_and_ends)
{
	SCRATCH_DIRECTORY(root);
	AUTO_FREE char *path = format_string("%s/kallsyms", root);

	put_file("ffffffff81000000 T first\nffffffff81000000 T _stext\nffffffff810000f0 t "
		 "__pfx_switch.isra.0\n"
		 "ffffffff81000100 t switch.isra.0\nffffffff81000180 t "
		 "switch.isra.0.cold\nffffffff81000190 t switcher\n"
		 "ffffffff81000200 D data\nffffffffc0001000 t late\t[b]\nffffffffc0000000 t "
		 "early\t[a]\n",
		 "%s", path);

	struct symbol_table *table = kernel_symbols_load(path);
	assert_string_equal(symbol_table_find(table, 0xffffffff81000001, nullptr), "first");
	assert_string_equal(symbol_table_find(table, 0xffffffffc0000fff, nullptr), "early [a]");
	assert_null(symbol_table_find(table, 0xffffffff81000200, nullptr));
	assert_null(symbol_table_find(table, 0xffffffffd0000000, nullptr));
	assert_null(symbol_table_find(table, 0x1000, nullptr));
	symbol_table_free(table);

	struct kernel_symbols_loader *loader;
	table = kernel_symbols_begin(path, &loader);
	kernel_symbols_load_until(&loader, 0xffffffff81000001);
	assert_string_equal(symbol_table_find(table, 0xffffffff81000001, nullptr), "first");
	assert_null(symbol_table_find(table, 0xffffffffc0000fff, nullptr));
	kernel_symbols_load_until(&loader, UINT64_MAX);
	assert_null(loader);
	assert_string_equal(symbol_table_find(table, 0xffffffffc0000fff, nullptr), "early [a]");
	symbol_table_free(table);

	kernel_functions found = kernel_functions_named(path, nullptr, "switch");
	assert_int_equal(found.count, 1);
	assert_string_equal(found.items->name, "switch.isra.0");
	kernel_functions_release(&found);

	put_file("0000000000000000 T _stext\n", "%s", path);
	assert_fails_with(kernel_symbols_load(path), "kptr_restrict");
}

static struct perf_event_attr aimed(const char *sources, const char *name, int cpu)
{
	struct perf_event_attr attributes = {};

	assert_true(perf_event_parse(name, &attributes));
	perf_event_aim(sources, &attributes, cpu);
	return attributes;
}

TEST(events_are_aimed_at_each_pmu_of_a_hybrid)
{
	SCRATCH_DIRECTORY(sources);

	put_file("4\n", "%s/cpu_core/type", sources);
	put_file("0-11\n", "%s/cpu_core/cpus", sources);
	put_file("10\n", "%s/cpu_atom/type", sources);
	put_file("12-19\n", "%s/cpu_atom/cpus", sources);
	assert_true(aimed(sources, "cache-references", 0).config == (UINT64_C(4) << 32 | 2));
	assert_true(aimed(sources, "cache-misses", 12).config == (UINT64_C(10) << 32 | 3));
	assert_int_equal(aimed(sources, "cache-misses", 12).type, PERF_TYPE_HARDWARE);
	assert_true(aimed(sources, "LLC-load-misses", 19).config == (UINT64_C(10) << 32 | 0x10002));
	assert_int_equal(aimed(sources, "r412e", 12).type, 10);
	assert_int_equal(aimed(sources, "r412e", 12).config, 0x412e);
	assert_int_equal(aimed(sources, "page-faults", 12).config, PERF_COUNT_SW_PAGE_FAULTS);
}

TEST(an_events_rate_is_measured_and_one_that_never_counts_has_none)
{
	/* It counts nanoseconds. */
	assert_in_range(perf_event_measure_rate("task-clock"), 900000000, 1100000000);
	assert_int_equal(perf_event_measure_rate("emulation-faults"), 0);
}

TEST(events_stay_generic_on_intel_amd_and_arm64)
{
	SCRATCH_DIRECTORY(sources);

	put_file("4\n", "%s/cpu/type", sources);
	put_file("8\n", "%s/armv8_pmuv3_0/type", sources);
	put_file("0-127\n", "%s/armv8_pmuv3_0/cpus", sources);
	assert_int_equal(aimed(sources, "cache-references", 5).type, PERF_TYPE_HARDWARE);
	assert_int_equal(aimed(sources, "cache-references", 5).config,
			 PERF_COUNT_HW_CACHE_REFERENCES);
	assert_int_equal(aimed(sources, "r37", 5).type, PERF_TYPE_RAW);
}

RUN_TESTS(CASE(distances_on_256_cpus), CASE(kernel_symbols_have_modules_and_ends),
	  CASE(events_are_aimed_at_each_pmu_of_a_hybrid),
	  CASE(an_events_rate_is_measured_and_one_that_never_counts_has_none),
	  CASE(events_stay_generic_on_intel_amd_and_arm64))
