#include "system/cpus.h"

#include <err.h>
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"

[[nodiscard]] static bool parse_range(char *range, struct cpus *cpus)
{
	const char *first_text = strsep(&range, "-");
	uint64_t first, last;

	if (!parse_integer(first_text, 0, CPUS_LIMIT - 1, &first) ||
	    !parse_integer(range ? range : first_text, first, CPUS_LIMIT - 1, &last))
		return false;
	for (uint64_t cpu = first; cpu <= last; cpu++)
		cpus_add(cpus, (int)cpu);
	return true;
}

bool cpus_parse(const char *text, struct cpus *cpus)
{
	AUTO_FREE char *copy = must(strdup(text));

	*cpus = (struct cpus){};
	for (char *rest = copy; rest;) {
		if (!parse_range(strsep(&rest, ","), cpus))
			return fail("'%s' is not a CPU from 0 to %d, or a list such as 0-3,8", text,
				    CPUS_LIMIT - 1);
	}
	return true;
}

char *cpus_format(const struct cpus *cpus)
{
	char *text;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));
	const char *separator = "";

	FOR_EACH_CPU (cpu, cpus) {
		if (!cpus_contain(cpus, cpu - 1))
			fprintf(stream, "%s%d", separator, cpu);
		else if (!cpus_contain(cpus, cpu + 1))
			fprintf(stream, "-%d", cpu);
		separator = ",";
	}
	fclose(stream);
	return text;
}

void cpus_add(struct cpus *cpus, int cpu)
{
	cpus->bits[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

bool cpus_contain(const struct cpus *cpus, int cpu)
{
	return cpu >= 0 && cpu < CPUS_LIMIT && (cpus->bits[cpu / 64] >> (cpu % 64) & 1);
}

int cpus_count(const struct cpus *cpus)
{
	int count = 0;

	for (size_t i = 0; i < countof(cpus->bits); i++)
		count += __builtin_popcountll(cpus->bits[i]);
	return count;
}

int cpus_next(const struct cpus *cpus, int cpu)
{
	for (unsigned next = (unsigned)(cpu + 1); next < CPUS_LIMIT; next = (next | 63) + 1) {
		uint64_t rest = cpus->bits[next / 64] >> (next % 64);

		if (rest)
			return (int)next + __builtin_ctzll(rest);
	}
	return -1;
}

[[nodiscard]] static bool read_list(const char *name, struct cpus *cpus)
{
	AUTO_FREE char *text = file_read_text("/sys/devices/system/cpu/%s", name);

	return text && cpus_parse(text, cpus);
}

bool cpus_online(struct cpus *cpus)
{
	return read_list("online", cpus);
}

const struct cpus *cpus_possible(void)
{
	static struct cpus possible;

	if (cpus_next(&possible, -1) < 0 && !read_list("possible", &possible))
		errx(EXIT_FAILURE, "%s%s", error_message(),
		     errno == ENOENT ? "; mount sysfs on /sys" : "");
	return &possible;
}

unsigned cpus_array_size(void)
{
	static unsigned size;

	for (int cpu = (int)size - 1; (cpu = cpus_next(cpus_possible(), cpu)) >= 0;)
		size = (unsigned)cpu + 1;
	return size;
}

bool cpus_check_exist(const struct cpus *cpus)
{
	FOR_EACH_CPU (cpu, cpus) {
		if (!cpus_contain(cpus_possible(), cpu)) {
			AUTO_FREE char *possible = cpus_format(cpus_possible());

			return fail("there is no CPU %d; this machine has %s", cpu, possible);
		}
	}
	return true;
}
