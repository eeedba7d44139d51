#include "emit.h"

#include <bcc/bcc_common.h>

#include "codegen.h"
#include "declarations.h"
#include "linker.h"
#include "maps.h"
#include "markers.h"
#include "types.h"

[[nodiscard]] static bool add_object(struct unit *unit, const struct object *object)
{
	const struct object_section *license = object_find_section(object, "license");
	struct btf *types = types_copy(unit, object->btf);
	uint32_t types_size;

	if (!types)
		return false;
	for (size_t id = 0; id < bpf_num_functions(unit->module); id++) {
		const struct object_symbol *function =
			object_find_symbol(object, bpf_function_name(unit->module, id));

		if (function && !linker_add_function(unit, object, function, types))
			return false;
	}
	types_describe_variables(unit, object);
	unit->image.license = license ? license->data : "GPL";
	unit->image.btf = must((void *)btf__raw_data(types, &types_size));
	unit->image.btf_size = types_size;
	return declarations_apply(unit, object);
}

bool emit_image(void *module, struct llvm_module *ir, int descriptor)
{
	/* Like the module that they point into, they last until the helper exits. */
	static struct unit unit;
	static struct object object;

	if (!LLVMGetGEPSourceElementType)
		return fail("libbcc must be linked to the shared library of LLVM 14 or later");
	unit = (struct unit){ module, ir };
	if (!maps_describe(&unit) || !markers_resolve(&unit))
		return false;

	llvm_buffer *bytes = codegen_emit_object(&unit);
	if (!bytes || !object_read(&object, LLVMGetBufferStart(bytes), LLVMGetBufferSize(bytes)) ||
	    !add_object(&unit, &object))
		return false;

	FILE *stream = must(fdopen(descriptor, "w"));
	image_encode(&unit.image, stream);
	return fclose(stream) == 0 || fail_errno("cannot write the compiled program");
}
