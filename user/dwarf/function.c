/*
 * dwarf_attr_integrate() would walk the chain of entries once per attribute, and follows the
 * references of a DWARF 5 supplement into the wrong file.
 */
#include "dwarf/function.h"

#include <dwarf.h>
#include <glib.h>

#define MAX_NAME_BYTES (1 << 20)
#define MAX_REFERENCES 16

struct gathered {
	const char *linkage_name;
	const char *plain_name;
	Dwarf_Word line;
	bool has_line;
	Dwarf_Attribute reference; /* to the next entry; its code is 0 if there is none */
};

static int gather(Dwarf_Attribute *attribute, void *context)
{
	struct gathered *gathered = context;

	switch (attribute->code) {
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		gathered->linkage_name = gathered->linkage_name ?: dwarf_formstring(attribute);
		break;
	case DW_AT_name:
		gathered->plain_name = gathered->plain_name ?: dwarf_formstring(attribute);
		break;
	case DW_AT_decl_line:
		if (!gathered->has_line)
			gathered->has_line = !dwarf_formudata(attribute, &gathered->line);
		break;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		if (gathered->reference.code != DW_AT_abstract_origin)
			gathered->reference = *attribute;
		break;
	default:
		break;
	}
	return DWARF_CB_OK;
}

static bool follow(Dwarf_Attribute *reference, Dwarf_Die *die)
{
	/* The older form means the same, and libdw reads it correctly. */
	if (reference->form == DW_FORM_ref_sup4)
		reference->form = DW_FORM_GNU_ref_alt;
	return reference->code && dwarf_formref_die(reference, die);
}

static bool is_usable(const char *name)
{
	if (!name || !*name)
		return false;
	for (size_t i = 0; name[i]; i++) {
		if (i == MAX_NAME_BYTES || g_ascii_iscntrl(name[i]))
			return false;
	}
	return true;
}

bool dwarf_function_file(Dwarf_Die *die, Dwarf_Attribute *file)
{
	Dwarf_Die entry = *die;

	for (int i = 0; i <= MAX_REFERENCES; i++) {
		struct gathered gathered = { 0 };

		if (dwarf_attr(&entry, DW_AT_decl_file, file))
			return true;
		dwarf_getattrs(&entry, gather, &gathered, 0);
		if (!follow(&gathered.reference, &entry))
			break;
	}
	return false;
}

struct declaration dwarf_function_declaration(Dwarf_Die *die)
{
	struct gathered gathered = { 0 };
	Dwarf_Die entry = *die;

	for (int i = 0; i <= MAX_REFERENCES; i++) {
		gathered.reference.code = 0;
		dwarf_getattrs(&entry, gather, &gathered, 0);
		if ((gathered.linkage_name && gathered.has_line) ||
		    !follow(&gathered.reference, &entry))
			break;
	}

	const char *name = gathered.linkage_name ?: gathered.plain_name;

	return (struct declaration){ is_usable(name) ? name : NULL, (uint32_t)gathered.line };
}
