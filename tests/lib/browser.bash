# shellcheck shell=bash
# Drives headless Chromium through WebDriver, which is JSON over HTTP on loopback.

# They keep it off the network.
BROWSER_FLAGS=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
	--disable-background-networking --disable-component-update --no-proxy-server
	'--host-resolver-rules=MAP * ~NOTFOUND' --disable-dev-shm-usage '--window-size=1300,900')
((EUID)) || BROWSER_FLAGS+=(--no-sandbox)

# browser_start DIRECTORY: for its profile and logs. browser_stop ends it.
browser_start() {
	local options
	HOME=$1 TMPDIR=$1 setsid chromedriver --port=0 >"$1/driver.log" 2>&1 3>&- &
	export BROWSER_DRIVER=$!
	disown
	wait_until grep -qs 'started successfully' "$1/driver.log"
	BROWSER=http://127.0.0.1:$(sed -nE 's/.*successfully on port ([0-9]+).*/\1/p' "$1/driver.log")/session
	options=$(jq --null-input --arg binary "$(command -v chromium)" '{
		capabilities: { alwaysMatch: {
			"goog:loggingPrefs": { browser: "ALL", performance: "ALL" },
			"goog:chromeOptions": { $binary, args: $ARGS.positional } } } }' \
		--args -- "${BROWSER_FLAGS[@]}" --remote-debugging-pipe)
	BROWSER+=/$(browser "" "$options" | jq --raw-output .sessionId)
	export BROWSER
	[[ $BROWSER != */ ]]
}

browser_stop() {
	[[ -n ${BROWSER_DRIVER-} ]] || return 0
	curl --silent --noproxy '*' --max-time 60 --request DELETE "${BROWSER-}" >/dev/null || true
	kill -KILL -- "-$BROWSER_DRIVER" 2>/dev/null || true
}

# browser PATH JSON: prints the value of the reply.
browser() {
	local reply
	reply=$(curl --silent --show-error --noproxy '*' --fail-with-body --data "$2" "$BROWSER$1") ||
		{ echo "$1 $2: $reply" >&2 && return 1; }
	jq --compact-output .value <<<"$reply"
}

# browser_open FILE [#ADDRESS]: afresh, with empty logs.
browser_open() {
	browser /url '{"url": "about:blank"}' >/dev/null
	browser_log browser >/dev/null
	browser_log performance >/dev/null
	browser /url "$(jq --null-input --arg file "$(realpath "$1")${2-}" '{ url: "file://\($file)" }')" >/dev/null
}

# browser_resize WIDTH: of the page. A window cannot be as narrow as a phone.
browser_resize() {
	browser /goog/cdp/execute "$(jq --null-input --argjson width "$1" '{ cmd: "Emulation.setDeviceMetricsOverride",
		params: { $width, height: 800, deviceScaleFactor: 1, mobile: false } }')" >/dev/null
}

# browser_go back|refresh
browser_go() {
	browser "/$1" '{}' >/dev/null
}

# browser_log TYPE: what has come since the last call.
browser_log() {
	browser /se/log "{\"type\": \"$1\"}"
}

# page EXPRESSION: prints its value. $$(SELECTOR) is an array of elements.
page() {
	browser /execute/sync "$(jq --null-input --arg expression "$1" '{ args: [], script:
		"const $$ = selector => [...document.querySelectorAll(selector)]; return \($expression);" }')" |
		jq --raw-output --compact-output .
}

# page_has EXPRESSION
page_has() {
	[[ $(page "Boolean($1)") == true ]]
}

# await_heading TEXT: the first heading starts so.
await_heading() {
	wait_until page_has "\$\$('h2')[0].textContent.startsWith('$1')"
}

# assert_quiet_and_offline FILE: the page has logged nothing, and asked for nothing but itself.
assert_quiet_and_offline() {
	assert_equal "$(browser_log browser)" "[]"
	assert_equal "$(browser_log performance | jq --raw-output '.[].message | fromjson | .message |
		select(.method == "Network.requestWillBeSent") | .params.request.url | sub("#.*"; "")' |
		grep -v '^data:' | sort -u)" "file://$(realpath "$1")"
}

# page_texts SELECTOR: joined by |.
page_texts() {
	page "\$\$('$1').map(node => node.textContent.trim()).join('|')"
}

# page_click SELECTOR TEXT: the first such element whose text starts so.
page_click() {
	browser "/element/$(page "\$\$('$1').find(node => node.textContent.startsWith('$2'))" |
		jq --raw-output '.[]')/click" '{}' >/dev/null
}

# page_type KEY...: each is text, or one of the names below.
page_type() {
	browser /actions "$(jq --null-input '{ Tab: "\ue004", Enter: "\ue007", Escape: "\ue00c",
			Left: "\ue012", Up: "\ue013", Right: "\ue014", Down: "\ue015" } as $named |
		{ actions: [{ type: "key", id: "keyboard", actions: [$ARGS.positional[] |
			($named[.] // split("")[]) | { type: ("keyDown", "keyUp"), value: . }] }] }' --args "$@")" >/dev/null
}
