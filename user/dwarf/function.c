/*
 * dwarf_attr_integrate() would walk the chain of entries once per attribute, and follows the
 * references of a DWARF 5 supplement into the wrong file.
 */
#include "dwarf/function.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

#include "base/text.h"

#define MAX_REFERENCES 16
/* Bounds a search among the children or siblings of an entry. */
#define MAX_NEIGHBOURS 32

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

static struct gathered gather_all(Dwarf_Die *die)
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
	return gathered;
}

struct declaration dwarf_function_declaration(Dwarf_Die *die)
{
	struct gathered gathered = gather_all(die);
	const char *name = gathered.linkage_name ?: gathered.plain_name;

	return (struct declaration){ is_function_name(name) ? name : NULL,
				     (uint32_t)gathered.line };
}

static bool follow_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute reference;

	return dwarf_attr(die, name, &reference) && follow(&reference, die);
}

/* Moves `die` to its first child with this tag. */
static bool enter_child(Dwarf_Die *die, int tag)
{
	int status = dwarf_child(die, die);

	for (int i = 0; !status && i < MAX_NEIGHBOURS; i++) {
		if (dwarf_tag(die) == tag)
			return true;
		status = dwarf_siblingof(die, die);
	}
	return false;
}

static void follow_origins(Dwarf_Die *die)
{
	for (int i = 0; i < MAX_REFERENCES && follow_attribute(die, DW_AT_abstract_origin); i++)
		continue;
}

const char *dwarf_function_unit(Dwarf_Die *die)
{
	Dwarf_Die entry = *die, unit;

	follow_origins(&entry);
	/* What dwz has shared lies in a unit without a name. */
	if (dwarf_diecu(&entry, &unit, NULL, NULL) && dwarf_diename(&unit))
		return dwarf_diename(&unit);
	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_diename(&unit) : NULL;
}

static uint32_t own_line(Dwarf_Die *die)
{
	Dwarf_Word line;

	return dwarf_formudata(dwarf_attr(die, DW_AT_decl_line, &(Dwarf_Attribute){ 0 }), &line)
		       ? 0
		       : (uint32_t)line;
}

uint32_t dwarf_function_class_line(Dwarf_Die *die)
{
	Dwarf_Die entry = *die;

	follow_origins(&entry);
	if (!enter_child(&entry, DW_TAG_formal_parameter) ||
	    !dwarf_hasattr(&entry, DW_AT_artificial))
		return 0;
	for (int i = 0; i < MAX_REFERENCES && follow_attribute(&entry, DW_AT_type); i++) {
		if (dwarf_tag(&entry) != DW_TAG_structure_type &&
		    dwarf_tag(&entry) != DW_TAG_class_type)
			continue;

		/* A closure's own line is where its list of captures ends. */
		uint32_t line = own_line(&entry);
		uint32_t first_capture = enter_child(&entry, DW_TAG_member) ? own_line(&entry) : 0;

		return first_capture ? MIN(line, first_capture) : line;
	}
	return 0;
}

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_C,
	LANGUAGE_CXX,
};

static enum language language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	default:
		return LANGUAGE_OTHER;
	}
}

bool dwarf_function_lacks_symbol(Dwarf_Die *die)
{
	return language_of(die) == LANGUAGE_CXX && !gather_all(die).linkage_name;
}

bool dwarf_function_has_label(Dwarf_Die *die)
{
	const char *symbol = gather_all(die).linkage_name;

	return symbol && !g_str_has_prefix(symbol, "_Z") && language_of(die) != LANGUAGE_OTHER;
}

/* Whether `symbol` is `unified` with a 1 or a 2 in place of a 4. */
static bool is_variant(const char *symbol, const char *unified)
{
	for (; *symbol && *symbol == *unified; symbol++)
		unified++;
	return *unified == '4' && (*symbol == '1' || *symbol == '2') &&
	       !strcmp(symbol + 1, unified + 1);
}

void dwarf_function_variants(Dwarf_Die *die, const char *symbols[MAX_VARIANTS])
{
	const char *unified = dwarf_function_declaration(die).name;
	Dwarf_Die entry = *die;
	size_t count = 0;

	memset((void *)symbols, 0, MAX_VARIANTS * sizeof(*symbols));
	if (!unified || !strchr(unified, '4'))
		return;
	/* The variants' entries come right after the one that they share. */
	follow_origins(&entry);
	for (int i = 0; i < MAX_NEIGHBOURS && count < MAX_VARIANTS; i++) {
		if (dwarf_siblingof(&entry, &entry) ||
		    !dwarf_hasattr(&entry, DW_AT_abstract_origin))
			break;

		const char *symbol = dwarf_function_declaration(&entry).name;

		if (symbol && is_variant(symbol, unified) &&
		    (!count || strcmp(symbol, symbols[0]) != 0))
			symbols[count++] = symbol;
	}
}
