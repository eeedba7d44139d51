#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "command/output_paths.h"
#include "command/usage.h"
#include "report/flame.h"
#include "report/output.h"

#include "subcommands.h"

static struct {
	const char *file, *base, *output;
	bool normalize;
	uint64_t column_count;
	struct flame_style style;
} options = { .file = "-" };

static const struct usage usage = {
	.name = "hotprobe flame",
	.synopsis = "[FILE]",
	.summary =
		"Draws any profiler's folded stacks as a flame graph, in SVG. It reads stdin if\n"
		"there is no FILE.",
	.examples = "  hotprobe flame stacks.folded >graph.svg\n"
		    "  hotprobe flame after.folded --diff before.folded >change.svg\n",
	.options =
		(const struct option_spec[]){
			{ "diff", 0, "BASE",
			  "colour each box by its change from these folded stacks", option_text,
			  &options.base },
			{ "normalize", 0, nullptr, "scale the baseline to the same total first",
			  option_switch, &options.normalize },
			{ "columns", 0, "N", "each line ends in N counts, 1 or 2 (detected)",
			  option_integer, &options.column_count, 1, 2 },
			{ "title", 0, "TEXT", "the title", option_text, &options.style.title },
			{ "subtitle", 0, "TEXT", "a line below the title", option_text,
			  &options.style.subtitle },
			{ "output", 0, "FILE", "write to FILE, and not to stdout",
			  option_output_path, &options.output },
			{},
		},
	.operands =
		(const struct option_spec[]){ { "FILE", .parse = option_text, &options.file }, {} },
};

static const char *get_input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "stdin" : path;
}

[[nodiscard]] static bool read_stacks(struct folded *folded, const char *path, bool as_baseline)
{
	AUTO_CLOSE int descriptor =
		strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct folded_input input = { descriptor, get_input_name(path), as_baseline,
				      (unsigned)options.column_count };

	if (descriptor < 0)
		return fail_errno("cannot open %s", input.name);
	if (!folded_read(folded, &input))
		return false;
	if (input.column_count == 2 && options.base)
		return fail(
			"%s has two counts on each line, but --diff needs one; if its names end "
			"in numbers, use --columns 1",
			input.name);
	options.style.differential = input.column_count == 2 || options.base;
	return true;
}

static double sum_baseline(const struct folded *folded)
{
	double total = 0;

	FOR_EACH (stack, folded->stacks)
		total += stack->baseline;
	return total;
}

static void normalize(struct folded *folded)
{
	double scale = folded_total(folded) / sum_baseline(folded);

	FOR_EACH (stack, folded->stacks)
		stack->baseline *= scale;
}

[[nodiscard]] static bool check_input(const char *path)
{
	return output_paths_check_input(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
}

[[nodiscard]] static bool draw(struct folded *folded)
{
	struct output output;

	if (!check_input(options.file) || (options.base && !check_input(options.base)))
		return false;
	if (!read_stacks(folded, options.file, false) ||
	    (options.base && !read_stacks(folded, options.base, true)))
		return false;
	if (options.normalize && !options.style.differential) {
		error_set("--normalize goes with --diff, or with two counts on each line");
		usage_exit(&usage);
	}
	if (folded_total(folded) == 0)
		return fail("%s has no samples, so there is no graph",
			    get_input_name(options.file));
	if (options.style.differential && sum_baseline(folded) == 0)
		return fail(
			"the baseline in %s has no samples, so there is nothing to compare with",
			get_input_name(options.base ?: options.file));
	if (options.normalize)
		normalize(folded);
	if (!options.style.title)
		options.style.title =
			options.style.differential ? "Differential flame graph" : "Flame graph";
	folded_sort(folded);
	if (!output_open(&output, options.output))
		return false;
	output_begin(&output);
	flame_draw(folded, &options.style, output.stream);
	return output_close(&output);
}

int flame_main(int argc, char **argv)
{
	struct folded folded = {};

	usage_parse_plain(&usage, argc, argv);

	bool drawn = draw(&folded);
	folded_release(&folded);
	exit_after_printing(drawn);
}
