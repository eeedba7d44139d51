#include "testing.h"

#include "attach/attachment.h"
#include "binary/symbol_names.h"
#include "binary/usdt_arguments.h"
#include "system/demangle.h"

constexpr uint64_t ADDRESS = 0x1000;

struct decoding_case {
	const char *bytes;
	unsigned length;
	enum control_flow flow;
	uint64_t target;
	enum probe_support probe_support;
};

#define CODE(bytes) bytes, sizeof(bytes) - 1

static void check_decoding(const struct architecture *architecture,
			   const struct decoding_case *expected)
{
	const uint8_t *bytes = (const uint8_t *)expected->bytes;
	struct machine_instruction instruction = { ADDRESS };

	assert_false(architecture->decode(bytes, expected->length - 1, &(struct decoder_state){},
					  &instruction));
	assert_true(architecture->decode(bytes, expected->length, &(struct decoder_state){},
					 &instruction));
	assert_int_equal(instruction.length, expected->length);
	assert_int_equal(instruction.flow, expected->flow);
	assert_int_equal(instruction.target, expected->target);
	assert_int_equal(instruction.probe_support, expected->probe_support);
}

TEST(x86_64_instructions_are_decoded)
{
	static const struct decoding_case cases[] = {
		{ CODE("\xf3\xc3"), FLOW_RETURN },
		{ CODE("\x48\xb8\xc3\xc3\xc3\xc3\xc3\xc3\xc3\xc3") }, /* movabs */
		{ CODE("\x66\xc7\x44\x24\x08\xc3\xc3") },             /* movw $0xc3c3, 8(%rsp) */
		{ CODE("\xf7\x04\x25\x00\x00\x00\x00\x01\x00\x00\x00") },  /* testl $1, 0 */
		{ CODE("\x66\x0f\x3a\x0f\xc1\x08") },                      /* palignr */
		{ CODE("\xc5\xf8\x77"), .probe_support = PROBE_USE_NEXT }, /* vzeroupper */
		{ CODE("\x62\xe2\x7d\x28\x7a\xc6"),
		  .probe_support = PROBE_USE_NEXT }, /* vpbroadcastb */
		{ CODE("\xc5\xf9\x7e\xc0"),
		  .probe_support = PROBE_USE_NEXT_WITHOUT_ARGUMENTS },        /* vmovd */
		{ CODE("\xf0\xff\x07"), .probe_support = PROBE_UNSUPPORTED }, /* lock incl */
		{ CODE("\x74\xfe"), FLOW_JUMP, ADDRESS },
		{ CODE("\xe8\x10\x00\x00\x00"), FLOW_CALL, ADDRESS + 0x15 },
		{ CODE("\xff\x25\x10\x00\x00\x00"), FLOW_INDIRECT_JUMP, ADDRESS + 0x16 },
		{ CODE("\x3e\xff\xe0"), FLOW_TABLE_JUMP, 0, PROBE_UNSUPPORTED },
	};

	for (size_t i = 0; i < countof(cases); i++)
		check_decoding(&x86_64_architecture, &cases[i]);
}

TEST(arm64_instructions_are_decoded)
{
	static const struct decoding_case cases[] = {
		{ CODE("\xc0\x03\x5f\xd6"), FLOW_RETURN },
		{ CODE("\xff\x0b\x5f\xd6"), FLOW_RETURN, 0, PROBE_UNSUPPORTED }, /* retaa */
		{ CODE("\xff\xff\xff\x17"), FLOW_JUMP, ADDRESS - 4 },
		{ CODE("\x80\x00\x00\xb4"), FLOW_JUMP, ADDRESS + 16 }, /* cbz */
		{ CODE("\x02\x00\x00\x94"), FLOW_CALL, ADDRESS + 8 },
		{ CODE("\x00\x02\x1f\xd6"), FLOW_INDIRECT_JUMP },
	};

	for (size_t i = 0; i < countof(cases); i++)
		check_decoding(&arm64_architecture, &cases[i]);
}

TEST(cxx_and_rust_symbols_match_their_source_names)
{
	static const char *const cases[][2] = {
		{ "_ZN4shop3addEi", "shop::add" },
		{ "_ZNK4shop4Cart4sizeB5cxx11Ev", "shop::Cart::size" },
		{ "_ZN4shop5twiceIlEET_S1_", "shop::twice<long>" },
		{ "_ZN4shop5twiceIlEET_S1_", "shop::twice" },
		{ "_ZN4shop4CartixEi", "shop::Cart::operator[]" },
		{ "_Z4copyPc", "copy(char*)" },
		{ "_ZN30_$LT$a..B$u20$as$u20$c..Do$GT$3run17h0123456789abcdefE",
		  "<a::B as c::Do>::run" },
		{ "_RNvMCs1_4shopNtB2_4Cart3add", "shop::Cart::add" },
		{ "_RINvCs1_4shop5twicexEB2_", "shop::twice" },
	};

	for (size_t i = 0; i < countof(cases); i++)
		assert_true(symbol_matches(cases[i][0], cases[i][1], true));
	assert_false(symbol_matches("_Z4copyPcS_", "copy(char*)", true));
	assert_null(demangle_symbol("_RNvB_1a"));
	assert_null(demangle_symbol("_RNvC9short"));
}

static void check_argument(const struct architecture *architecture, const char *text,
			   struct usdt_argument expected)
{
	struct usdt_argument argument;

	assert_true(usdt_parse_argument(&(struct binary){ .architecture = architecture },
					&(struct usdt_site){}, text, &argument));
	assert_int_equal(argument.base_register, expected.base_register);
	assert_int_equal(argument.index_register, expected.index_register);
	assert_int_equal(argument.scale_shift, expected.scale_shift);
	assert_int_equal(argument.offset, expected.offset);
	assert_int_equal(argument.is_in_memory, expected.is_in_memory);
}

TEST(usdt_operands_are_parsed_or_rejected)
{
	static const char *const invalid[] = { "8@%xmm0", "1@%ah", "3@%rax", "8@",
					       "8@(%rax,%rbx,9)" };
	struct binary binary = { .architecture = &x86_64_architecture };

	check_argument(&x86_64_architecture, "-4@-16(%rbp,%r12,4)",
		       (struct usdt_argument){ 4, 3, 2, -16, true });
	check_argument(&x86_64_architecture, "8@$-5", (struct usdt_argument){ -1, -1, 0, -5 });
	check_argument(&arm64_architecture, "8@[sp, 24]",
		       (struct usdt_argument){ 31, -1, 0, 24, true });
	check_argument(&arm64_architecture, "4@[x1, x2, lsl 2]",
		       (struct usdt_argument){ 1, 2, 2, 0, true });
	for (size_t i = 0; i < countof(invalid); i++)
		assert_false(usdt_parse_argument(&binary, &(struct usdt_site){}, invalid[i],
						 &(struct usdt_argument){}));
}

TEST(a_spec_is_split_into_its_operands)
{
	static const struct {
		const char *text, *scope, *name;
		uint64_t number;
	} cases[] = {
		{ "f=kprobe:dm-mod:dm_put+0x10", "dm_mod", "dm_put", 16 },
		{ "f=uprobe:program:shop::add", "program", "shop::add" },
		{ "f=usdt:program:provider:name", "program", "provider:name" },
		{ "f=fexit:xfs:xfs_iget", "xfs", "xfs_iget" },
	};
	struct attachment attachment;

	for (size_t i = 0; i < countof(cases); i++) {
		assert_true(attachment_parse(cases[i].text, &attachment));
		assert_string_equal(attachment.scope, cases[i].scope);
		assert_string_equal(attachment.name, cases[i].name);
		assert_int_equal(attachment.number, cases[i].number);
		attachment_release(&attachment);
	}
	assert_fails_with(attachment_parse("f=kprobe:vfs_*+4", &attachment), "not a glob");
	assert_fails_with(attachment_parse("f=usdt:a:b:c:d", &attachment), "PATH:[PROVIDER:]NAME");
}

RUN_TESTS(CASE(x86_64_instructions_are_decoded), CASE(arm64_instructions_are_decoded),
	  CASE(cxx_and_rust_symbols_match_their_source_names),
	  CASE(usdt_operands_are_parsed_or_rejected), CASE(a_spec_is_split_into_its_operands))
