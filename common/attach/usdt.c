/* usdt:PATH:[PROVIDER:]NAME */
#include "attach/usdt.h"

#include <string.h>

#include "attach/user_probes.h"
#include "base/suggest.h"
#include "binary/usdt_arguments.h"
#include "include/usdt_location.h"

#define NAMES(number) { "HOTPROBE_USDT_LOCATION_" #number, "HOTPROBE_USDT_OFFSET_" #number }

static const char *const parameter_names[USDT_ARGUMENT_LIMIT][2] = {
	NAMES(1), NAMES(2), NAMES(3), NAMES(4),  NAMES(5),  NAMES(6),
	NAMES(7), NAMES(8), NAMES(9), NAMES(10), NAMES(11), NAMES(12),
};

/* The values of the parameters. Those of an argument that is not read are 0. */
struct argument_layout {
	int64_t values[USDT_ARGUMENT_LIMIT][2];
};

struct site_group {
	struct argument_layout layout;
	address_list addresses, semaphores;
};

typedef ARRAY_OF(struct site_group) site_groups;

char *usdt_format_definitions(const struct parameters *parameters)
{
	return format_string(
		"#define HOTPROBE_USDT_PARAMETER(index) bpf_pseudo_fd(%d, %zu + (index))\n",
		PARAMETER_SOURCE_REGISTER, parameters->count);
}

bool usdt_add_parameters(struct parameters *parameters)
{
	if (parameters->count + 2 * USDT_ARGUMENT_LIMIT > PARAMETERS_LIMIT)
		return fail("a program that reads USDT arguments has a limit of %d parameters",
			    PARAMETERS_LIMIT - 2 * USDT_ARGUMENT_LIMIT);
	for (int i = 0; i < 2 * USDT_ARGUMENT_LIMIT; i++)
		parameters_set(parameters, parameter_names[i / 2][i % 2], 0);
	return true;
}

unsigned usdt_get_read_arguments(const struct probe *probe, const char *function)
{
	unsigned mask = 0;

	for (int i = 0; i < USDT_ARGUMENT_LIMIT; i++)
		mask |= (unsigned)probe_reads_parameter(probe, function, parameter_names[i][0])
			<< i;
	return mask;
}

static int64_t encode_location(const struct usdt_argument *argument)
{
	return (argument->base_register + 1) << USDT_BASE_SHIFT |
	       (argument->index_register + 1) << USDT_INDEX_SHIFT |
	       argument->scale_shift << USDT_SCALE_SHIFT | argument->size << USDT_SIZE_SHIFT |
	       (argument->is_in_memory ? USDT_IN_MEMORY : 0) |
	       (argument->is_signed ? USDT_SIGNED : 0);
}

[[nodiscard]] static bool read_layout(const struct binary *binary, const struct usdt_site *site,
				      unsigned read_mask, struct argument_layout *layout)
{
	AUTO_STRINGS strings texts = usdt_split_arguments(site);
	struct usdt_argument argument;

	*layout = (struct argument_layout){};
	for (size_t i = 0; i < USDT_ARGUMENT_LIMIT; i++) {
		if (!(read_mask >> i & 1))
			continue;
		if (i >= texts.count)
			return fail("reads argument %zu of %s:%s, which has %zu", i + 1,
				    site->provider, site->name, texts.count);
		if (!usdt_parse_argument(binary, site, texts.items[i], &argument))
			return fail("cannot read argument %zu of %s:%s, '%s': %s", i + 1,
				    site->provider, site->name, texts.items[i], error_message());
		layout->values[i][0] = encode_location(&argument);
		layout->values[i][1] = argument.offset;
	}
	return true;
}

static void add_to_group(site_groups *groups, const struct argument_layout *layout,
			 const struct usdt_site *site)
{
	size_t index = 0;

	while (index < groups->count &&
	       memcmp(&groups->items[index].layout, layout, sizeof(*layout)) != 0)
		index++;
	if (index == groups->count)
		APPEND(*groups, (struct site_group){ *layout });
	APPEND(groups->items[index].addresses, site->address);
	APPEND(groups->items[index].semaphores, site->semaphore_address);
}

static void release_groups(site_groups *groups)
{
	FOR_EACH (group, *groups) {
		free(group->addresses.items);
		free(group->semaphores.items);
	}
	free(groups->items);
}

/* `pattern` is [PROVIDER:]NAME. */
static usdt_sites find_sites(const struct binary *binary, const char *pattern)
{
	const char *colon = strchr(pattern, ':');
	AUTO_FREE char *provider =
		colon ? must(strndup(pattern, (size_t)(colon - pattern))) : nullptr;

	return usdt_find_sites(binary, provider, colon ? colon + 1 : pattern);
}

[[nodiscard]] static bool fail_no_probe(const struct binary *binary, const char *pattern)
{
	AUTO_FREE_ARRAY usdt_sites all = find_sites(binary, "*");
	AUTO_STRINGS strings names = {};
	bool has_provider = strchr(pattern, ':');

	FOR_EACH (site, all)
		strings_add(&names, "%s%s%s", has_provider ? site->provider : "",
			    has_provider ? ":" : "", site->name);
	strings_sort_unique(&names);

	AUTO_FREE char *suggestion = suggest(pattern, &names);
	return fail("%s has no USDT probe %s%s", binary->path, pattern,
		    all.count ? suggestion : ", nor any other");
}

[[nodiscard]] static bool find_groups(const struct attach_context *context,
				      const struct attachment *attachment,
				      const struct binary *binary, site_groups *groups)
{
	AUTO_FREE_ARRAY usdt_sites sites = find_sites(binary, attachment->name);
	unsigned read_mask = usdt_get_read_arguments(context->probe, attachment->function);
	struct argument_layout layout;

	FOR_EACH (site, sites) {
		if (!read_layout(binary, site, read_mask, &layout))
			return fail("%s %s", attachment->function, error_message());
		add_to_group(groups, &layout, site);
	}
	return sites.count || fail_no_probe(binary, attachment->name);
}

/* Sets the parameters, and returns the variant of the program that has them. */
static uint32_t apply_layout(struct attach_context *context, const struct argument_layout *layout)
{
	if (bytes_are_zero(layout, sizeof(*layout)))
		return 0;
	for (int i = 0; i < 2 * USDT_ARGUMENT_LIMIT; i++)
		probe_set_parameter(context->probe, parameter_names[i / 2][i % 2],
				    layout->values[i / 2][i % 2]);
	/* Each load increases the count, so no two layouts get the same. */
	return (uint32_t)context->programs.count + 1;
}

[[nodiscard]] static bool attach_function(struct attach_context *context,
					  const struct attachment *attachment)
{
	AUTO_BINARY struct binary *binary = binary_open(attachment->scope, context->pid);
	[[gnu::cleanup(release_groups)]] site_groups groups = {};

	if (!binary || !find_groups(context, attachment, binary, &groups))
		return false;

	struct program_kind kind = user_probes_choose_kind(context, attachment->function);
	FOR_EACH (group, groups) {
		kind.variant = apply_layout(context, &group->layout);

		struct user_probes probes = { attachment->function, kind, binary, &group->addresses,
					      &group->semaphores };
		if (!user_probes_attach(context, &probes))
			return false;
		context->probe_count += group->addresses.count;
	}
	return true;
}

[[nodiscard]] static bool parse_operands(const char *operands, struct attachment *attachment)
{
	if (!user_probes_parse(operands, attachment))
		return false;

	const char *colon = strchr(attachment->name, ':');
	return !colon || (colon != attachment->name && colon[1] && !strchr(colon + 1, ':')) ||
	       provider_fail_syntax(attachment);
}

static int compare_names(const struct usdt_site *a, const struct usdt_site *b)
{
	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

static int compare_sites(const void *left, const void *right)
{
	const struct usdt_site *a = left, *b = right;

	return compare_names(a, b) ?: COMPARE(a->address, b->address);
}

[[nodiscard]] static bool list_matches(struct listing *listing, const char *glob)
{
	AUTO_FREE char *path = nullptr;

	if (!listing->is_explicit)
		return true;

	AUTO_BINARY struct binary *binary = user_probes_open_listed(&glob, &path);
	if (!binary)
		return false;

	AUTO_FREE_ARRAY usdt_sites sites = find_sites(binary, glob);
	SORT(sites, compare_sites);
	FOR_EACH (site, sites) {
		if (site == sites.items || compare_names(site - 1, site) != 0)
			listing_print(listing, "%s:%s:%s", path, site->provider, site->name);
		if (listing->is_verbose)
			listing_print_detail("0x%llx%s%s%s", (unsigned long long)site->address,
					     site->semaphore_address ? ", with a semaphore" : "",
					     *site->arguments ? ": " : "", site->arguments);
	}
	return true;
}

const struct provider usdt_provider = {
	.forms = { { "usdt" } },
	.operand_syntax = "PATH:[PROVIDER:]NAME",
	.program_type = BPF_PROG_TYPE_KPROBE,
	.probes_binary = true,
	.has_usdt_arguments = true,
	.parse = parse_operands,
	.attach = attach_function,
	.list = list_matches,
};
