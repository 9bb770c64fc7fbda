/* Runs SQL in SQLite. Each statement is a region named by its text, from SQLite's own trace hooks.
 */
#include <perfroi.h>
#include <sqlite3.h>
#include <stdio.h>

static int trace(unsigned moment, void *unused, void *statement, void *detail)
{
	(void)unused, (void)detail;
	if (moment == SQLITE_TRACE_STMT)
		perfroi_begin(sqlite3_sql(statement));
	else
		perfroi_end(sqlite3_sql(statement));
	return 0;
}

/* STATEMENT... */
int main(int argc, char **argv)
{
	sqlite3 *database;
	remove("real.db");
	int status = sqlite3_open("real.db", &database);
	sqlite3_trace_v2(database, SQLITE_TRACE_STMT | SQLITE_TRACE_PROFILE, trace, NULL);
	PERFROI_ENABLE("sql");
	for (int i = 1; i < argc && !status; i++)
		status = sqlite3_exec(database, argv[i], NULL, NULL, NULL);
	PERFROI_DISABLE("sql");
	return status | sqlite3_close(database);
}
