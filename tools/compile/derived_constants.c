#include "derived_constants.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

struct member_rule {
	const char *macro, *struct_name, *member_name;
};

/* Each macro is the size of the member. Of several rules for a macro, at most one matches. */
static const struct member_rule size_rules[] = {
	{ "DISK_NAME_LEN", "gendisk", "disk_name" },
	{ "DNAME_INLINE_LEN", "dentry", "d_iname" },
	{ "DNAME_INLINE_LEN", "dentry", "d_shortname" },
	{ "MODULE_NAME_LEN", "module", "name" },
};

/* The member exists if and only if the option is set. */
static const struct member_rule option_rules[] = {
	{ "CONFIG_BLK_CGROUP", "bio", "bi_blkg" },
	{ "CONFIG_CFS_BANDWIDTH", "cfs_rq", "runtime_remaining" },
	{ "CONFIG_CGROUPS", "task_struct", "cgroups" },
	{ "CONFIG_CGROUP_SCHED", "task_struct", "sched_task_group" },
	{ "CONFIG_FAIR_GROUP_SCHED", "sched_entity", "my_q" },
	{ "CONFIG_MEMCG", "task_struct", "active_memcg" },
	{ "CONFIG_NET_NS", "possible_net_t", "net" },
	{ "CONFIG_NUMA", "zone", "node" },
	{ "CONFIG_NUMA_BALANCING", "task_struct", "numa_scan_seq" },
	{ "CONFIG_SCHED_INFO", "sched_info", "run_delay" },
	{ "CONFIG_THREAD_INFO_IN_TASK", "task_struct", "thread_info" },
};

/* For each enumerator PREFIX NAME SUFFIX, the macro MACRO_PREFIX NAME has the bit of that index. */
static const struct flag_rule {
	const char *macro_prefix, *prefix, *suffix;
} flag_rules[] = {
	{ "REQ_", "__REQ_", "" },
	{ "RQF_", "__RQF_", "" },
	{ "__GFP_", "___GFP_", "_BIT" },
};

/* Returns the member's type ID, or 0. It also searches anonymous structs and unions. */
static uint32_t find_member_type(const struct btf *btf, int id, const char *member_name)
{
	int resolved_id = id > 0 ? btf__resolve_type(btf, (uint32_t)id) : 0;
	const struct btf_type *type = btf__type_by_id(btf, (uint32_t)MAX(resolved_id, 0));
	uint32_t found = 0;

	for (int i = 0; !found && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (!member->name_off)
			found = find_member_type(btf, (int)member->type, member_name);
		else if (strcmp(btf__name_by_offset(btf, member->name_off), member_name) == 0)
			found = member->type;
	}
	return found;
}

/* Returns the type ID of the rule's member, or 0 if it is absent or the macro is not mentioned. */
static uint32_t match_rule(const struct btf *btf, struct names *names,
			   const struct member_rule *rule)
{
	if (!names_have(names, rule->macro, NAME_MENTIONED))
		return 0;

	int id = btf__find_by_name_kind(btf, rule->struct_name, BTF_KIND_STRUCT);
	if (id < 0)
		id = btf__find_by_name_kind(btf, rule->struct_name, BTF_KIND_TYPEDEF);
	return find_member_type(btf, id, rule->member_name);
}

static void define_flag(const char *enumerator, int bit_index, FILE *stream)
{
	/* The first request flag follows the bits of the operation. */
	if (strcmp(enumerator, "__REQ_FAILFAST_DEV") == 0)
		fprintf(stream, "#define REQ_OP_BITS %d\n", bit_index);
	for (size_t i = 0; i < countof(flag_rules); i++) {
		const struct flag_rule *rule = &flag_rules[i];
		const char *name = text_after(enumerator, rule->prefix);
		int length = name ? (int)strlen(name) - (int)strlen(rule->suffix) : 0;

		if (length > 0 && strcmp(name + length, rule->suffix) == 0 && bit_index >= 0 &&
		    bit_index < 32)
			fprintf(stream, "#define %s%.*s (1U << %d)\n", rule->macro_prefix, length,
				name, bit_index);
	}
}

static void define_flags(const struct btf *btf, FILE *stream)
{
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
			define_flag(btf__name_by_offset(btf, btf_enum(type)[i].name_off),
				    btf_enum(type)[i].val, stream);
	}
}

char *derived_constants_define(const struct btf *btf, struct names *names)
{
	char *definitions;
	size_t size;
	FILE *stream = must(open_memstream(&definitions, &size));

	for (size_t i = 0; i < countof(size_rules); i++) {
		uint32_t id = match_rule(btf, names, &size_rules[i]);

		if (id)
			fprintf(stream, "#define %s %lld\n", size_rules[i].macro,
				btf__resolve_size(btf, id));
	}
	for (size_t i = 0; i < countof(option_rules); i++) {
		if (match_rule(btf, names, &option_rules[i]))
			fprintf(stream, "#define %s 1\n", option_rules[i].macro);
	}
	define_flags(btf, stream);
	fclose(stream);
	return definitions;
}
