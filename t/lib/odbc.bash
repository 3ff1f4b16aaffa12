# For suites that use odbc:, through Debian's drivers for SQLite, PostgreSQL and MariaDB.
# They run in the C locale, where drivers are at their worst.

export PATH=$DD_BUILD/t/tools:$PATH LC_ALL=C
unset ODBCSYSINI ODBCINSTINI

# odbc_url SERVER DATABASE [USER]
odbc_url() {
    local place
    place="SERVER=127.0.0.1;PORT=$(server_port "$1");DATABASE=$2"
    if [[ $(server_engine "$1") == postgres ]]; then
        echo "odbc:DRIVER=PostgreSQL Unicode;$place;UID=${3:-postgres}"
    else
        echo "odbc:DRIVER=MariaDB Unicode;$place;UID=${3:-root}"
    fi
}

sqlite_url() { echo "odbc:DRIVER=SQLite3;Database=$1"; }

# sqlite_sql FILE STATEMENTS
sqlite_sql() {
    python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' "$1" <<<"$2"
}
