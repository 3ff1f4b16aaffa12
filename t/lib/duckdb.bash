# For suites that use DuckDB, whose library t/deps puts under $DD_TOOLS.

export DD_LIBDUCKDB=${DD_LIBDUCKDB:-$DD_TOOLS/engines/lib/libduckdb.so}
export PATH=$DD_BUILD/t/tools:$PATH

has_duckdb() { [[ -e $DD_LIBDUCKDB ]]; }
needs_duckdb() { has_duckdb || need_tool engines; }
