# shellcheck shell=bash disable=SC2034 # the harness reads the variables
# pugixml, an XML parser and XPath engine, under the command in workloads/pugixml/query.cpp. A job is
# an awk program that prints a document and the queries to run on it.

# shellcheck source=scripts/gains/programs/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

LANGUAGE=c++
TITLE="pugixml 1.13"
HAS_EDITIONS=yes

compile() {
	link_edition pugixml src/pugixml.cpp &&
		compile_sources "$@" -std=c++17 -w -Isource/src -- source/src/pugixml.cpp "$WORKLOADS/query.cpp"
}

describe_job() {
	local document
	document=$(generated_input "$WORKLOADS/$1/$2.awk") || return
	arguments=("$document")
}
