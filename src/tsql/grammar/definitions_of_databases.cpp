#include "base/text.h"
#include "tsql/grammar/grammar.h"

// CREATE DATABASE and ALTER DATABASE. What only lays out SQL Server's files or steers its workings has no effect.
namespace tarn::tsql {
namespace {

/// The drivers set those that bear on answers, such as ANSI_NULLS, for each session, which overrides the database's.
bool accept_idle_switch(Cursor& cursor) {
  return cursor.accept_any({"accelerated_database_recovery",
                            "allow_snapshot_isolation",
                            "ansi_null_default",
                            "ansi_nulls",
                            "ansi_padding",
                            "ansi_warnings",
                            "arithabort",
                            "auto_close",
                            "auto_create_statistics",
                            "auto_shrink",
                            "auto_update_statistics",
                            "auto_update_statistics_async",
                            "compatibility_level",
                            "concat_null_yields_null",
                            "cursor_close_on_commit",
                            "date_correlation_optimization",
                            "delayed_durability",
                            "honor_broker_priority",
                            "optimized_locking",
                            "page_verify",
                            "parameterization",
                            "query_store",
                            "quoted_identifier",
                            "read_committed_snapshot",
                            "recovery",
                            "recursive_triggers",
                            "target_recovery_time"});
}

void skip_parentheses(Cursor& cursor) {
  for (size_t left = cursor.at_parenthesized_query() ? 0 : cursor.after_parentheses(0); left > 0; --left)
    cursor.advance();
}

void idle_option(Cursor& cursor) {
  if (cursor.accept_any({"multi_user", "single_user", "read_write", "online", "enable_broker", "disable_broker"}) ||
      cursor.accept_sequence({"cursor_default", "global"})) {
    return;
  }
  if (cursor.at_any({"trustworthy", "db_chaining", "numeric_roundabort"}) && cursor.at("off", 1)) {
    cursor.advance();
    cursor.advance();
    return;
  }
  if (!cursor.accept("filestream") && !accept_idle_switch(cursor)) {
    if (cursor.at_end()) cursor.fail();
    cursor.unsupported("ALTER DATABASE SET " + ascii_upper(cursor.near()));
  }
  cursor.accept("=");
  if (cursor.at_end() || cursor.at(";")) cursor.fail();
  if (!cursor.at("(")) cursor.advance();
  cursor.accept_any({"seconds", "minutes"});
  skip_parentheses(cursor);
}

/// What follows ON.
void skip_files(Cursor& cursor) {
  cursor.accept("primary");
  do {
    if (cursor.accept("filegroup")) cursor.identifier();
    cursor.accept("default");
    if (!cursor.at("(")) cursor.fail();
    skip_parentheses(cursor);
  } while (cursor.accept(","));
}

}  // namespace

syntax::CreateDatabase Grammar::create_database() {
  syntax::CreateDatabase result{identifier()};
  accept_sequence({"containment", "=", "none"});
  if (accept("on")) skip_files(*this);
  if (accept_sequence({"log", "on"})) skip_files(*this);
  result.collation = optional_collation().value_or(Collation());
  for (bool more = accept("with"); more; more = accept(",")) {
    if (!accept_sequence({"catalog_collation", "=", "database_default"}) && !accept_sequence({"ledger", "=", "off"}))
      unsupported("CREATE DATABASE WITH " + ascii_upper(near()));
  }
  if (at_any({"containment", "as", "for"}) || (at("(") && !at_parenthesized_query())) {
    unsupported("options of CREATE DATABASE other than COLLATE and its files");
  }
  return result;
}

syntax::Definition Grammar::alter_database() {
  std::string database = accept("current") ? std::string() : identifier();
  if (!accept("set")) {
    if (at_end()) fail();
    unsupported("ALTER DATABASE " + ascii_upper(near()));
  }
  if (accept("time_travel_retention_period")) {
    expect("=");
    syntax::SetRetention result{std::move(database), unsigned_integer()};
    if (!accept_any({"days", "day"})) fail();
    return result;
  }
  const Token& first = peek();
  do {
    idle_option(*this);
  } while (accept(","));
  if (!accept_sequence({"with", "no_wait"})) accept_sequence({"with", "rollback", "immediate"});
  return syntax::SetDatabaseOptions{std::move(database), std::string(first.text.begin(), previous().text.end())};
}

}  // namespace tarn::tsql
