# Applies a Kubernetes container and its image to runc's default configuration.

($container.securityContext // {}) as $security
| ($security.runAsUser // 0) as $user
| [$security.capabilities.add[]? | "CAP_" + .] as $capabilities
| .root = {path: $root, readonly: true}
| .process += {
	terminal: false,
	user: {uid: $user, gid: ($security.runAsGroup // 0)},
	args: (($container.command // $image[0].Entrypoint) + ($container.args // [])),
	cwd: ($image[0].WorkingDir // "/"),
	env: (($image[0].Env // []) + ($environment | split("\n"))),
	rlimits: [],
	capabilities: {bounding: $capabilities, permitted: $capabilities, effective: $capabilities}
}
| .mounts += [$container.volumeMounts[]? | {
	destination: .mountPath,
	source: "\($volumes)/\(.name)",
	options: ["bind", if .readOnly then "ro" else "rw" end]
}]
| .linux.namespaces |= map(
	select(.type != "pid" or $namespace != "host")
	| if .type == "pid" and $namespace != "" then .path = $namespace
	elif .type == "network" and $environment != "" then .path = $network
	else . end)
