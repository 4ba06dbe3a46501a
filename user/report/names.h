/* Functions' names as a report shows them, and as users type them. */
#pragma once

/* Demangled, without the numbers that make a local name unique. `symbol` may be NULL. */
char *name_for_people(const char *symbol);

/* Such a name without its return type, template arguments and parameters. */
char *name_shortened(const char *name);

/* From worst to best. */
enum name_match {
	NAME_DIFFERS,
	NAME_CONTAINS,	  /* in any case */
	NAME_ENDS_ALIKE,  /* but for outer namespaces and classes, too */
	NAME_IS_ALIKE,	  /* but for template arguments, parameters and a clone's suffix */
	NAME_IS_INSTANCE, /* of a template, but for its return type and parameters */
	NAME_IS_SAME,	  /* but for spaces; or the symbol itself */
};

enum name_match name_compare(const char *typed, const char *symbol);
