# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for kinperf. Subcommands, options and events come from the tool itself.

_kinperf_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$cur")
}

# Completes the last item of a comma-separated list.
_kinperf_offer_item() {
	local head=${cur%"${cur##*,}"}

	mapfile -t COMPREPLY < <(compgen -P "$head" -W "$1" -- "${cur##*,}")
	__ltrim_colon_completions "$cur"
}

# Prints a line for each spelling of each option: FLAG [VALUE_NAME]
_kinperf_options() {
	"$1" "$2" --help 2>/dev/null | sed -nE '/^ {2,6}-/ {
		s/^ +//; s/  .*//; s/^(-., )?([^ ]+)( [^ ]+)?.*/\1\2\3/
		s/^(-.), ([^ ]+)(.*)/\1\3\n\2\3/; p }'
}

_kinperf_value() {
	case $2 in
	EVENT*) _kinperf_offer_item "$("$1" list --raw-dump 2>/dev/null)" ;;
	KEY) _kinperf_offer -W "wall $("$1" list --raw-dump 2>/dev/null)" ;;
	PID* | TID*) _kinperf_offer_item "$(cd /proc && echo [0-9]*)" ;;
	CGROUP) mapfile -t COMPREPLY < <(cd /sys/fs/cgroup && compgen -d -- "$cur") ;;
	FILE) _filedir ;;
	DIR) _filedir -d ;;
	SCOPE) _kinperf_offer -W 'tree process thread' ;;
	SIG) _signals ;;
	fp\|*) _kinperf_offer -W 'fp dwarf' ;;
	esac
}

_kinperf() {
	# shellcheck disable=SC2034
	local cur prev words cword flag value i
	local -A value_of

	_init_completion -n : || return
	if ((cword == 1)); then
		_kinperf_offer -W "--help --version $("$1" --help | sed -nE 's/^  ([a-z]+) .*/\1/p')"
		return
	fi
	while read -r flag value; do
		# A value in brackets is optional, and never the next word.
		value_of[$flag]=${value/#\[*/}
	done < <(_kinperf_options "$1" "${words[1]}")

	for ((i = 2; i < cword; i++)); do
		[[ ${words[i]} == -* ]] || break
		[[ ${words[i]} != -- ]] || { ((i++)) && break; }
		[[ -z ${value_of[${words[i]}]-} ]] || ((i++))
	done
	if ((i > cword)); then
		_kinperf_value "$1" "${value_of[$prev]}"
	elif ((i == cword)) && [[ $cur == -* ]]; then
		_kinperf_offer -W "${!value_of[*]}"
	elif [[ ${words[1]} == list ]]; then
		_kinperf_offer -W 'hw sw resource tool cache pmu tracepoint'
	elif [[ ${words[1]} != @(doctor|export) ]]; then
		# COMP_WORDS is also split at colons, so the command's place in it may be later.
		for ((value = i; value < COMP_CWORD; value++)); do
			[[ ${COMP_WORDS[value]} != "${words[i]}" ]] || break
		done
		_command_offset "$value"
	fi
}

complete -F _kinperf kinperf
