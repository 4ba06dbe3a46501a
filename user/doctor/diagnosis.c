#include "doctor/diagnosis.h"

#include "base/json.h"
#include "base/text.h"

#define STATUS_COLUMN 9

static const char *const status_names[] = { "ok", "warning", "error" };

static const struct {
	const char *key;
	const char *title;
} steps[STEPS] = {
	{ "build", "Build (add your own flags and sources):" },
	{ "record", "Record, under a typical load:" },
	{ "export", "Write the profile:" },
	{ "rebuild", "Rebuild with the profile:" },
};

static void finding_free(void *pointer)
{
	struct finding *finding = pointer;

	g_free(finding->message);
	g_free(finding->remedy);
	g_free(finding->flags);
	g_free(finding->command);
	g_free(finding);
}

struct diagnosis *diagnosis_create(void)
{
	struct diagnosis *diagnosis = g_new0(struct diagnosis, 1);

	diagnosis->findings = g_ptr_array_new_with_free_func(finding_free);
	diagnosis->facts = json_object();
	return diagnosis;
}

void diagnosis_destroy(struct diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	g_ptr_array_unref(diagnosis->findings);
	for (int step = 0; step < STEPS; step++)
		g_free(diagnosis->commands[step]);
	json_decref(diagnosis->facts);
	g_free(diagnosis);
}

struct finding *diagnosis_add(struct diagnosis *diagnosis, const char *check,
			      enum finding_status status, const char *format, ...)
{
	struct finding *finding = g_new(struct finding, 1);

	*finding = (struct finding){ check, status, FORMAT_ARGUMENTS(format) };
	g_ptr_array_add(diagnosis->findings, finding);
	return finding;
}

void finding_fix_by_flags(struct finding *finding, const char *remedy, const char *flags)
{
	finding->remedy = g_strdup(remedy);
	finding->flags = g_strdup(flags);
}

void finding_fix_by_command(struct finding *finding, const char *remedy, const char *format, ...)
{
	finding->remedy = g_strdup(remedy);
	finding->command = FORMAT_ARGUMENTS(format);
}

enum finding_status diagnosis_status(const struct diagnosis *diagnosis)
{
	enum finding_status worst = FINDING_OK;

	ptr_array_for_each(const struct finding, finding, diagnosis->findings)
		worst = MAX(worst, finding->status);
	return worst;
}

static json_t *finding_to_json(const struct finding *finding)
{
	return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "check", finding->check, "status",
			 status_names[finding->status], "message", json_text(finding->message),
			 "remedy", json_text(finding->remedy), "flags", json_text(finding->flags),
			 "command", json_text(finding->command));
}

json_t *diagnosis_to_json(const struct diagnosis *diagnosis)
{
	json_t *root = json_pack("{s:s}", "status", status_names[diagnosis_status(diagnosis)]);
	json_t *findings = json_array(), *commands = json_object();

	for (unsigned int i = 0; i < diagnosis->findings->len; i++)
		json_array_append_new(findings, finding_to_json(diagnosis->findings->pdata[i]));
	for (int step = 0; step < STEPS; step++)
		json_object_set_new(commands, steps[step].key,
				    json_text(diagnosis->commands[step]));
	json_object_update(root, diagnosis->facts);
	json_object_set_new(root, "findings", findings);
	json_object_set_new(root, "commands", commands);
	return root;
}

static void print_line(GString *out, int indent, const char *text, const char *end)
{
	g_autofree char *shown = text_printable(text);

	g_string_append_printf(out, "%*s%s%s\n", indent, "", shown, end);
}

GString *diagnosis_to_text(const struct diagnosis *diagnosis)
{
	GString *out = g_string_new(NULL);
	const char *gap = "\n";

	ptr_array_for_each(const struct finding, finding, diagnosis->findings) {
		const char *fix = finding->flags ?: finding->command;

		g_string_append_printf(out, "%-*s", STATUS_COLUMN, status_names[finding->status]);
		print_line(out, 0, finding->message, "");
		if (finding->remedy)
			print_line(out, STATUS_COLUMN, finding->remedy, fix ? ":" : ".");
		if (fix)
			print_line(out, STATUS_COLUMN + 2, fix, "");
	}
	for (int step = 0; step < STEPS; step++) {
		if (!diagnosis->commands[step])
			continue;
		g_string_append_printf(out, "%s%s\n", gap, steps[step].title);
		print_line(out, 2, diagnosis->commands[step], "");
		gap = "";
	}
	return out;
}
