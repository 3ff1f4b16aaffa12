# For suites that run the same tables through several engines; see engines.py.

# engine_for SERVER: a new database on it, as engines.py names one.
engine_for() { echo "$(server_engine "$1"):$1/$(new_database "$1")"; }

cases() { python3 -B "$DD_ROOT/t/lib/cases.py" "$@"; }
property() { python3 -B "$DD_ROOT/t/lib/property.py" "$@"; }
