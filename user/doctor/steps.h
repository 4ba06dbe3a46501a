/* The commands that `doctor` prints, as a shell takes them. The caller frees each string. */
#pragma once

#include "doctor/checks.h"

/* A path as a word that is taken neither for an option nor for a command to look up. */
char *steps_path(const char *path);

/* The output directory that `profile` is, or lies in; else the default. `profile` may be NULL. */
char *steps_output(const char *profile);

char *steps_record(const struct subject *subject);
char *steps_export(const struct subject *subject, const char *output);

/* For any program. */
void steps_add_general(struct diagnosis *diagnosis, enum source source);

/* `profile` is one that is fit for use, or NULL if the recording is to make one. */
void steps_add(struct diagnosis *diagnosis, const struct subject *subject, const char *profile);

/* "sudo ", or "" for one who may record as they are. Not to be freed. */
const char *steps_sudo(void);
