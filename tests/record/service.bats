#!/usr/bin/env bats
# What a service manager and Prometheus see of a recorder.
# shellcheck disable=SC2016,SC2154 # quoted on purpose; set by the library

load ../lib/common
load ../lib/recording
load ../lib/monitoring

setup_file() { build_processes; }
setup() { prepare_to_record; }
teardown() { stop_started; }

ALERTS=$SPGO_ROOT/scripts/deploy/alerts.yml

start_manager() {
	start "$TEST_TOOLS/notify_listener" manager >notified
	wait_until test -S manager
	export NOTIFY_SOCKET=$PWD/manager WATCHDOG_USEC=100000
}

# was_notified PATTERN COUNT
was_notified() {
	(($(grep -c "^$1" notified) >= $2))
}

start_serving() {
	start "${1:-$PROCESSES}" spin 600000
	start_recorder --pid "$last" --source ip -F 500 --interval 0.3 --listen 0 "${@:2}"
}

code_of() {
	fetch "$@" --output /dev/null --write-out '%{http_code}'
}

@test "the service manager hears of readiness while the target is awaited, and of the end" {
	start_manager
	cp "$PROCESSES" not-running
	start_recorder --exe ./not-running --source ip
	wait_until was_notified READY=1 1
	wait_until was_notified WATCHDOG=1 2
	was_notified "STATUS=0 samples" 1
	stop_recorder
	wait_until was_notified STOPPING=1 1
}

@test "the watchdog is fed while the last refresh takes its time, which SIGTERM does not cut short" {
	start_manager
	lock=out/cache/$(build_id "$PROCESSES")/refresh.lock
	mkdir -p "${lock%/*}"
	start "$PROCESSES" spin 600000
	target=$last
	start_recorder --pid "$target" --source ip -F 500
	exec {held}>"$lock"
	flock "$held"
	await_samples "$(build_id "$PROCESSES")"
	kill "$target"
	wait_until was_notified STOPPING=1 1
	child=$(wait_until pgrep --parent "$recorder" --full "refresh.*$(build_id "$PROCESSES")")
	run -1 grep -aq NOTIFY_SOCKET "/proc/$child/environ"
	kill -TERM "$child"
	wait_until was_notified WATCHDOG=1 $(($(grep -c ^WATCHDOG=1 notified) + 2))
	kill -0 "$child"
	flock --unlock "$held"
	wait "$recorder"
	[[ -s out/processes.prof ]]
}

@test "a launched command does not inherit the manager's socket" {
	start_manager
	run -0 --separate-stderr "$SPGO_BPF" -o out --source ip -- env
	[[ $output == *PATH=* && $output != *NOTIFY_SOCKET=* && $output != *WATCHDOG_USEC=* ]]
}

@test "promtool accepts the metrics, with a hostile path, and they cover the status and the alerts" {
	require_command promtool
	name=$'a"b\\c\n} 1\xff'
	cp "$PROCESSES" "$name"
	start_serving "./$name" --max-size 1G
	wait_until metric_holds spgo_binary_has_profile '== 1'
	wait_until metric_holds spgo_store_bytes '> 10000'
	fetch /metrics | tee metrics | promtool check metrics
	grep -qE 'a\\"b\\\\c\\\\(x0a|012)\} 1\\\\xff",build_id="' metrics
	metric_holds spgo_store_limit_bytes "== $((1 << 30))"
	for reason in $(status '.lost | keys[]'); do
		grep -q "^spgo_lost_total{reason=\"$reason\"} " metrics
		grep -q "\`$reason\`" "$SPGO_ROOT/docs/operations.md" || fail "$reason is not explained"
	done
	# There is no budget at a fixed rate.
	assert_equal "$(grep -oE '\b(spgo|process)_\w+' "$ALERTS" | sort -u |
		grep -vxFf <(awk '/^# TYPE/ { print $3 }' metrics))" spgo_overhead_budget_ratio
}

@test "the alerts fire for an ailing recorder, and only for that" {
	require_command promtool
	promtool check rules "$ALERTS"
	promtool test rules "$SPGO_ROOT/tests/data/alerts_test.yml"
}

prometheus_has_seen_growth() {
	local address
	address=$(sed -n 's/.*msg="Listening on" address=\(\S*\).*/\1/p' prometheus.log)
	[[ $address ]] && curl --silent --noproxy '*' "http://$address/api/v1/query" \
		--data-urlencode 'query=increase(spgo_intervals_total[1m]) > 0 and spgo_samples_total > 0' |
		grep '"job":"spgo"'
}

@test "Prometheus scrapes a recorder" {
	require_command prometheus
	start_serving
	wait_until metric_holds spgo_samples_total '> 0'
	pause "${started[0]}"
	cat >prometheus.yml <<-EOF
		rule_files: ["$ALERTS"]
		scrape_configs:
		  - {job_name: spgo, scrape_interval: 1s, static_configs: [targets: ["$(status .listen)"]]}
	EOF
	start prometheus --config.file prometheus.yml --storage.tsdb.path data \
		--web.listen-address 127.0.0.1:0 2>prometheus.log
	wait_until prometheus_has_seen_growth
}

@test "a bare port is on loopback, which serves two pages and changes nothing" {
	start_serving
	[[ $(status .listen) == 127.0.0.1:[1-9]* ]]
	assert_contains "$(<recorder.log)" "http://$(status .listen)/metrics"
	assert_equal "$(fetch /healthz)" ok
	assert_equal "$(code_of /metrics --head) $(code_of '/metrics?x=1')" "200 200"
	assert_equal "$(code_of /status.json) $(code_of /../status.json --path-as-is)" "404 404"
	assert_equal "$(code_of /metrics --request DELETE) $(code_of /healthz --data x)" "405 405"

	run -125 --separate-stderr "$SPGO_BPF" -o second --source ip --listen "$(status .listen)" -- touch ran
	assert_one_message "cannot listen on $(status .listen)" "another port"
	[[ ! -e ran && ! -e second ]]
}

@test "IPv6's loopback serves too" {
	grep -qs '^0*1 ' /proc/net/if_inet6 || skip "needs IPv6"
	start_serving "$PROCESSES" --listen '[::1]:0'
	[[ $(status .listen) == '[::1]:'[1-9]* ]]
	assert_equal "$(fetch /healthz)" ok
}

@test "without --listen nothing listens" {
	start "$PROCESSES" spin 600000
	start_recorder --pid "$last" --source ip
	status_holds '.listen == null'
	sockets=$(find "/proc/$recorder/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n')
	[[ $sockets ]]
	run -1 grep -sFwq "$sockets" <(awk '{ print $10 }' /proc/net/tcp*)
}

@test "clients that stall neither stop the recording nor lock others out, and are dropped" {
	start_serving
	address=$(status .listen)
	for _ in {1..100}; do
		exec {client}<>"/dev/tcp/${address/://}"
		printf 'GET /metrics HTTP/1.1\r\nHost' >&"$client"
	done
	assert_equal "$(fetch /healthz)" ok
	await_drain
	(($(find "/proc/$recorder/fd" -lname 'socket:*' | wc -l) < 70))
	pause "${started[0]}"
	# A time-out gives a status above 128.
	read -r -t 120 -u "$client" || assert_equal $? 1
}
