// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `-device pmu,model=NAME,trace=FILE`, without which this build of QEMU cannot run. It turns the
 * CPUs into that model, and adds the I/O ports that tests/guest/emulator/control writes to.
 */
#include "pmu.h"

#include "edges.h"
#include "exec/address-spaces.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"

#define FIRST_PORT 0x5e0
enum {
	PORT_FAULTS,
	PORT_TRACED_RINGS,
	PORTS
};

#define BIG_CORE 0x40000000
#define SMALL_CORE 0x20000000

/* The events are those of tools/perf/pmu-events in Linux. */
static const struct model models[] = {
	{ "zen2", &vendor_amd, 0x17, 0x31, RECORDS_NONE, { { 0xc4 } } },
	{ "zen4", &vendor_amd, 0x19, 0x11, RECORDS_AMD_V2, { { 0xc4 } } },
	{ "skylake", &vendor_intel, 6, 0x55, RECORDS_SKYLAKE, { { 0x20c4 } } },
	{ "sapphirerapids", &vendor_intel, 6, 0x8f, RECORDS_ARCHITECTURAL, { { 0x20c4 } } },
	{ "alderlake-big", &vendor_intel, 6, 0x97, RECORDS_ARCHITECTURAL, { { 0x20c4 } } },
	{ "alderlake",
	  &vendor_intel,
	  6,
	  0x97,
	  RECORDS_ARCHITECTURAL,
	  { { 0x20c4, BIG_CORE | 1 }, { 0xc0c4, SMALL_CORE | 1 } } },
	/* Its second CPU is a low-power core, the third kind. */
	{ "arrowlake-h",
	  &vendor_intel,
	  6,
	  0xc5,
	  RECORDS_ARCHITECTURAL,
	  { { 0x20c4, BIG_CORE | 3 }, { 0xc0c4, SMALL_CORE | 2 } } },
};

#define TYPE_PMU_DEVICE "pmu"
OBJECT_DECLARE_SIMPLE_TYPE(PmuDevice, PMU_DEVICE)

struct PmuDevice {
	DeviceState parent;
	char *model_name, *trace_path;
	MemoryRegion ports;
};

static void write_port(void *opaque, hwaddr port, uint64_t value, unsigned int size)
{
	const PmuDevice *device = opaque;

	if (port == PORT_FAULTS)
		pmu_set_faults(value);
	else if (value)
		edges_start(value);
	else
		edges_stop(device->trace_path);
}

static uint64_t read_port(void *opaque, hwaddr port, unsigned int size)
{
	return 0;
}

static const MemoryRegionOps port_operations = { .read = read_port, .write = write_port };

static void become(CPUState *cpu, const struct model *model)
{
	g_autofree char *brand = g_strdup_printf("Emulated %s", model->name);
	CPUX86State *env = cpu->env_ptr;

	object_property_set_str(OBJECT(cpu), "vendor", model->vendor->name, &error_abort);
	object_property_set_str(OBJECT(cpu), "model-id", brand, &error_abort);
	object_property_set_int(OBJECT(cpu), "family", model->family, &error_abort);
	object_property_set_int(OBJECT(cpu), "model", model->number, &error_abort);
	if (model->records == RECORDS_AMD_V2)
		env->cpuid_xlevel = MAX(env->cpuid_xlevel, 0x80000022);
	if (model->records == RECORDS_ARCHITECTURAL)
		env->cpuid_level = MAX(env->cpuid_level, 0x1c);
	pmu_create(cpu, model);
}

static const struct model *find_model(const char *name, Error **error)
{
	g_autoptr(GString) names = g_string_new("");

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		if (!g_strcmp0(name, models[i].name))
			return &models[i];
		g_string_append_printf(names, " %s", models[i].name);
	}
	error_setg(error, "there is no such model of a PMU; choose one of%s", names->str);
	return NULL;
}

static void realize(DeviceState *state, Error **error)
{
	PmuDevice *device = PMU_DEVICE(state);
	const struct model *model = find_model(device->model_name, error);
	CPUState *cpu;

	if (!model)
		return;
	if (!device->trace_path || qemu_get_cpu(PMU_MAX_CPUS)) {
		error_setg(error, "the PMU needs trace=FILE, and at most %d CPUs", PMU_MAX_CPUS);
		return;
	}
	for (int index = 0; (cpu = qemu_get_cpu(index)); index++)
		become(cpu, model);
	memory_region_init_io(&device->ports, OBJECT(device), &port_operations, device,
			      TYPE_PMU_DEVICE, PORTS);
	memory_region_add_subregion(get_system_io(), FIRST_PORT, &device->ports);
}

static void class_init(ObjectClass *class, void *data)
{
	static Property properties[] = {
		DEFINE_PROP_STRING("model", PmuDevice, model_name),
		DEFINE_PROP_STRING("trace", PmuDevice, trace_path),
		DEFINE_PROP_END_OF_LIST(),
	};

	DEVICE_CLASS(class)->realize = realize;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = {
	{ .name = TYPE_PMU_DEVICE,
	  .parent = TYPE_DEVICE,
	  .instance_size = sizeof(PmuDevice),
	  .class_init = class_init },
};

DEFINE_TYPES(types)
