/* What the helper declares from a BTF whose content is known. */
#include "btf_source.h"

#include <bpf/btf.h>

#include "base/file.h"
#include "compile/helper.h"

#include "testing.h"

typedef char *source_generator(const char *btf_path, const char *source);

/* Adds a struct of two 4-byte members. */
static int add_struct(struct btf *btf, const char *name, const char *first, const char *second,
		      int member_type)
{
	int id = btf__add_struct(btf, name, 8);

	assert_int_equal(btf__add_field(btf, first, member_type, 0, 0), 0);
	assert_int_equal(btf__add_field(btf, second, member_type, 32, 0), 0);
	return id;
}

static char *generate_source(source_generator *generator, const char *source)
{
	struct btf *btf = btf__new_empty();
	int integer = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	int code = btf__add_typedef(btf, "code", integer);
	int shared = btf__add_typedef(btf, "shared_t", integer);
	uint32_t size;

	add_struct(btf, "private", "a", "b", code);
	add_struct(btf, "public", "a", "b", shared);
	add_struct(btf, "dentry", "d_flags", "d_iname", integer);
	add_struct(btf, "zone", "watermark", "boost", integer);
	add_struct(btf, "slot", "number", "first_only", integer);
	add_struct(btf, "slot", "second_only", "number", integer);

	const void *bytes = btf__raw_data(btf, &size);
	AUTO_CLOSE int file = file_in_memory(bytes, size);
	AUTO_FREE char *path = format_string("/proc/self/fd/%d", file);
	char *generated = generator(path, source);

	btf__free(btf);
	assert_non_null(generated);
	return generated;
}

TEST(a_derived_constant_is_absent_unless_btf_has_its_member)
{
	AUTO_FREE char *generated =
		generate_source(btf_source_replace_headers,
				"{ DNAME_INLINE_LEN, DISK_NAME_LEN, CONFIG_NUMA, REQ_SYNC }");

	assert_contains(generated, "#define DNAME_INLINE_LEN 4\n");
	assert_null(strstr(generated, "DISK_NAME_LEN"));
	assert_null(strstr(generated, "CONFIG_NUMA"));
	assert_null(strstr(generated, "REQ_SYNC"));
}

TEST(only_the_types_that_the_headers_lack_are_declared)
{
	AUTO_FREE char *generated = generate_source(
		btf_source_complete_headers,
		"typedef int shared_t __attribute__((unused)); struct public { shared_t a, b; };"
		"struct private; int set(int code);" HELPER_END_OF_HEADERS
		" int f(struct private *p, struct public *q) { return p->a + q->a; }");

	assert_contains(generated, "struct private {");
	/* The headers use this name only for a parameter. */
	assert_contains(generated, "typedef int code___kernel;");
	assert_null(strstr(generated, "public"));
	assert_null(strstr(generated, "shared_t"));
}

TEST(a_member_that_structs_of_one_name_disagree_on_is_an_error)
{
	AUTO_FREE char *ambiguous = generate_source(btf_source_replace_headers,
						    "int f(struct slot *s) { return s->number; }");
	AUTO_FREE char *unambiguous = generate_source(
		btf_source_replace_headers, "int f(struct slot *s) { return s->first_only; }");

	assert_contains(ambiguous, "offsetof(struct slot, number) == 0");
	assert_contains(ambiguous, "offsetof(struct slot, number) == 4, \"the kernel has several");
	assert_null(strstr(unambiguous, "the kernel has several"));
}

RUN_TESTS(CASE(a_derived_constant_is_absent_unless_btf_has_its_member),
	  CASE(only_the_types_that_the_headers_lack_are_declared),
	  CASE(a_member_that_structs_of_one_name_disagree_on_is_an_error))
