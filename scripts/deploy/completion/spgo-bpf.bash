# shellcheck shell=bash
# Completion for bash. Commands, options and their choices are read from `spgo-bpf help`.

# _spgo_bpf_offer WORD CANDIDATES: compgen -W would expand what is in a unit's name.
_spgo_bpf_offer() {
	local candidate candidates
	read -ra candidates <<<"${2//$'\n'/ }"
	for candidate in "${candidates[@]}"; do
		[[ $candidate != "$1"* ]] || COMPREPLY+=("$candidate")
	done
}

# _spgo_bpf_value WORD OPTION VALUE-NAME DESCRIPTION
_spgo_bpf_value() {
	local choices='^(([a-z-]+, )+[a-z-]+) or ([a-z-]+)( \(|$)' processes

	if [[ $4 =~ $choices ]]; then
		_spgo_bpf_offer "$1" "${BASH_REMATCH[1]//,/} ${BASH_REMATCH[3]}"
		return
	fi
	case $2:$3 in
	--pid:*) processes=(/proc/[0-9]*) && _spgo_bpf_offer "$1" "${processes[*]#/proc/}" ;;
	--user:*) _spgo_bpf_offer "$1" "$(compgen -u)" ;;
	--unit:*)
		_spgo_bpf_offer "$1" "$(systemctl list-units --type service,scope,slice --plain \
			--no-legend 2>/dev/null | cut -d ' ' -f 1)"
		;;
	*:DIR*) compopt -o dirnames ;;
	*:FILE* | *:ELF* | *:PATH*) compopt -o default ;;
	esac
}

_spgo_bpf() {
	local program=${1/#\~/$HOME} word=$2 previous=$3 command=record commands options='' line index
	local option='^ +((-[a-zA-Z]), )?(--[a-z0-9-]+)( ([^ ]+))?  +(.*)'

	COMPREPLY=()
	for ((index = 1; index < COMP_CWORD; index++)); do
		[[ ${COMP_WORDS[index]} == -- ]] || continue
		# What follows is another command line, which bash-completion knows better.
		if declare -F _command_offset >/dev/null; then
			_command_offset $((index + 1))
		else
			compopt -o default
		fi
		return
	done

	# bash makes three words of --format=gcc.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=''

	commands=$("$program" help | sed -nE 's/^(Usage:)? +spgo-bpf \[?([a-z_|-]+).*/\2/p' |
		tr '|' '\n' | sort -u)
	if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
		_spgo_bpf_offer "$word" "$commands help"
		return
	elif [[ ${COMP_WORDS[1]} == help ]]; then
		_spgo_bpf_offer "$word" "$commands"
		return
	elif grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
		command=${COMP_WORDS[1]}
	fi

	while IFS='' read -r line; do
		[[ $line =~ $option ]] || continue
		options+=" ${BASH_REMATCH[3]}"
		[[ ${BASH_REMATCH[5]} ]] || continue
		if [[ $previous == "${BASH_REMATCH[3]}" || $previous == "${BASH_REMATCH[2]}" ]]; then
			_spgo_bpf_value "$word" "${BASH_REMATCH[3]}" "${BASH_REMATCH[@]:5}"
			return
		fi
	done < <("$program" help "$command" 2>/dev/null)

	if [[ $word == -* || $command == record ]]; then
		_spgo_bpf_offer "$word" "$options"
	else
		compopt -o default
	fi
}

complete -F _spgo_bpf spgo-bpf
