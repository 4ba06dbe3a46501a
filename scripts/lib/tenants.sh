# shellcheck shell=bash
# For the benchmarks: a hundred builds of tests/workloads/tenant.c, named tenant100 to tenant199.

# shellcheck disable=SC2034 # for those who source this
TENANT_REQUEST='local t = {} for i = 1, 1500 do t[i] = ("%x"):format(i * 7919 % 1009) end table.sort(t)'

tenants_compile() {
	local package id
	package=$(debian_source lua5.4)
	lua_write_multiarch_header
	find "$package/src" -name '*.c' ! -name lua.c ! -name luac.c -print0 |
		xargs -0 clang-19 -O2 -g -fdebug-info-for-profiling -D_GNU_SOURCE -I. -c "$WORKLOADS/tenant.c"
	for id in {100..199}; do
		# Each in an order of its own, so that they share no addresses.
		for object in ./*.o; do echo "$(cache_key <<<"$id $object") $object"; done | sort |
			cut -d' ' -f2 | xargs clang-19 -o "tenant$id" -Wl,--no-as-needed -lm
	done
}

# Prints their directory.
tenants_build() {
	cached "tenants-$(declare -f tenants_compile | cat - "$WORKLOADS/tenant.c" | cache_key)" tenants_compile
}
