#include "testing.h"

#include "run/print_record.h"

static struct print_record *allocate_record(void)
{
	return allocate_zeroed(1,
			       sizeof(struct print_record) + PRINT_ARGUMENTS * PRINT_STRING_SIZE);
}

TEST(unknown_conversions_are_rejected)
{
	size_t count;
	unsigned kinds;

	assert_fails_with(print_format_check("%n", &count, &kinds), "'%n'");
	assert_fails_with(print_format_check("%", &count, &kinds), "'%'");
	assert_fails_with(print_format_check("%M", &count, &kinds), "'%M'");
	assert_fails_with(print_format_check("%pI5", &count, &kinds), "'%pI5'");
	assert_fails_with(print_format_check("%d%d%d%d%d%d%d", &count, &kinds), "at most 6");
	assert_true(print_format_check("%i %pks %% %pI6c", &count, &kinds));
	assert_int_equal(count, 3);
	assert_int_equal(kinds, 0x810);
}

TEST(formats_are_filled_as_the_kernel_would)
{
	AUTO_FREE struct print_record *record = allocate_record();

	*record = (struct print_record){ 0, { UINT32_MAX, UINT32_MAX, UINT64_MAX, 0, 255, 'x' } };
	memcpy(record->copies, "ab", 3);

	AUTO_FREE char *text =
		print_record_format(record, "%d %ld %u|%-4s|%04x %3c 100%%\n", nullptr);
	assert_string_equal(text, "-1 4294967295 4294967295|ab  |00ff   x 100%");
}

TEST(network_addresses_have_the_kernels_forms)
{
	static const unsigned char address[16] = { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 };
	AUTO_FREE struct print_record *record = allocate_record();

	for (size_t i = 0; i < PRINT_ARGUMENTS; i++)
		memcpy(record->copies + i * sizeof(address), address, sizeof(address));

	AUTO_FREE char *text = print_record_format(record, "%pI4 %pi4 %pI6 %pI6c %pM %pm", nullptr);
	assert_string_equal(text,
			    "32.1.13.184 032.001.013.184 2001:0db8:0000:0000:0000:0000:0000:0001 "
			    "2001:db8::1 20:01:0d:b8:00:00 20010db80000");
}

RUN_TESTS(CASE(unknown_conversions_are_rejected), CASE(formats_are_filled_as_the_kernel_would),
	  CASE(network_addresses_have_the_kernels_forms))
