#include "base/override.h"
#include "base/text.h"
#include "tsql/collation_names.h"
#include "tsql/grammar/definition_messages.h"
#include "tsql/grammar/grammar.h"

// Statements that define objects. What a table holds is in definitions_of_tables.cpp.
namespace tarn::tsql {

using syntax::Definition;
using ViewMode = syntax::CreateView::Mode;

bool Grammar::at_definition() const {
  if (at_upkeep() || at_capture()) return true;
  if (at_external_definition() || at("dbcc")) return true;
  if (at("create") && at_any({"unique", "clustered", "nonclustered", "columnstore"}, 1)) return true;
  if ((at_any({"create", "alter", "drop"}) && at("index", 1)) ||
      (at_any({"create", "drop", "update"}) && at("statistics", 1)))
    return true;
  if (at_any({"create", "alter", "drop"})) {
    return at_any({"database", "schema", "table", "view"}, at("create") && at("or", 1) && at("alter", 2) ? 3 : 1);
  }
  if (at("describe")) return at_any({"detail", "history"}, 1);
  return (at("truncate") && at("table", 1)) || (at("restore") && !at_any({"database", "log"}, 1));
}

Definition Grammar::definition() {
  if (at_upkeep()) return upkeep();
  if (at_capture()) return capture();
  if (at_external_definition()) return external_definition();
  if (at_any({"create", "alter"}) && (at("view", 1) || at("or", 1))) return create_view();
  if (accept_sequence({"create", "database"})) return create_database();
  if (accept_sequence({"create", "schema"})) return create_schema();
  if (accept_sequence({"create", "table"})) return create_table();
  if (accept_sequence({"alter", "database"})) return alter_database();
  if (accept_sequence({"alter", "table"})) return alter_table();
  if (accept_sequence({"alter", "index"})) return alter_index();
  if (accept_sequence({"alter", "schema"})) {
    syntax::TransferObject result{identifier()};
    expect("transfer");
    if (at("::", 1) && !accept_sequence({"object", "::"})) unsupported("TRANSFER of a " + ascii_upper(near()));
    result.object = name(2);
    return result;
  }
  if (accept_sequence({"truncate", "table"})) {
    syntax::TruncateTable result{name(3)};
    if (at("with") && at("(", 1)) unsupported("TRUNCATE TABLE of partitions");
    return result;
  }
  if (accept("dbcc")) return check_identity();
  if (accept("create")) return create_index();
  if (accept("drop")) return at_any({"index", "statistics"}) ? Definition(drop_indexes()) : drop();
  if (accept_sequence({"update", "statistics"})) return update_statistics();
  if (accept("restore")) return restore_table();
  if (accept_sequence({"describe", "detail"})) return syntax::DescribeDetail{name(3)};
  if (!accept_sequence({"describe", "history"})) unknown_statement();
  syntax::DescribeHistory result{name(3)};
  if (accept("limit")) result.limit = unsigned_integer();
  return result;
}

std::optional<Collation> Grammar::optional_collation() try {
  return accept("collate") ? collation_named(identifier()) : std::nullopt;
} catch (const Error& error) {
  throw error.at(line());
}

syntax::CreateSchema Grammar::create_schema() {
  syntax::CreateSchema result{identifier()};
  if (accept("authorization")) result.owner = identifier();
  // SQL Server would put such an object in the new schema, and a statement of its own would not.
  if (at("create") && at_any({"table", "view"}, 1)) unsupported("objects inside CREATE SCHEMA; end it with ';'");
  return result;
}

syntax::Drop Grammar::drop() {
  using Kind = syntax::Drop::Kind;
  syntax::Drop result{at("database") ? Kind::Database
                      : at("schema") ? Kind::Schema
                      : at("view")   ? Kind::View
                                     : Kind::Table};
  advance();
  result.if_exists = accept_sequence({"if", "exists"});
  result.names = list([&] { return name(result.kind >= Kind::Table ? 3 : 1); });
  if (at("cascade")) unsupported("DROP with CASCADE");
  return result;
}

int64_t Grammar::timestamp_literal() {
  if (!at_string()) fail();
  const int at_line = line();
  try {
    return as_of_timestamp(advance().unquoted());
  } catch (const Error& error) {
    throw error.at(at_line);
  }
}

syntax::CheckIdentity Grammar::check_identity() {
  if (!accept("checkident")) unsupported("DBCC " + ascii_upper(near()));
  expect("(");
  syntax::CheckIdentity result{constant_or_variable()};
  if (accept(",")) {
    result.reseeds = !accept("noreseed");
    if (result.reseeds) expect("reseed");
    if (result.reseeds && accept(",")) result.value = constant_or_variable();
  }
  expect(")");
  result.quiet = accept_sequence({"with", "no_infomsgs"});
  return result;
}

syntax::RestoreTable Grammar::restore_table() {
  using Kind = catalog::PointInHistory::Kind;
  accept("table");
  syntax::Name table = name(3);
  accept("to");
  if (accept_sequence({"version", "as", "of"})) return {std::move(table), {Kind::Version, unsigned_integer()}};
  if (!accept_sequence({"timestamp", "as", "of"})) fail();
  return {std::move(table), {Kind::Timestamp, timestamp_literal()}};
}

std::string Grammar::stored_text(const Token& first, std::string_view owner, bool allows_queries) const {
  for (const Token* token = &first; token != &peek(); ++token) {
    if (token->kind == Token::Kind::Variable && !token->text.starts_with("@@")) {
      throw Error(messages::variable_in_definition, token->text, owner).at(token->line);
    }
    if (token->kind == Token::Kind::DoubleQuoted && !quoted_identifier) {
      throw Error(messages::quoted_text_in_definition, token->text, owner).at(token->line);
    }
    if (!allows_queries && equals_ignoring_case(token->text, "select")) {
      throw Error(messages::subquery_in_definition, owner).at(token->line);
    }
  }
  return {first.text.begin(), previous().text.end()};
}

syntax::CreateView Grammar::create_view() {
  const Token& first = peek();
  const bool starts_batch = at_start();
  syntax::CreateView result;
  if (accept("alter")) {
    result.mode = ViewMode::Alter;
  } else if (accept_sequence({"create", "or", "alter"})) {
    result.mode = ViewMode::CreateOrAlter;
  } else {
    expect("create");
  }
  const auto not_alone = [&] { return Error(messages::view_not_alone, ascii_upper(first.text)).at(line()); };
  const Token& keyword = peek();
  expect("view");
  if (!starts_batch) throw not_alone();
  result.name = name(3);
  if (result.name.parts.size() > 2) throw Error(messages::view_with_database).at(line());
  if (result.name.last().starts_with('#')) throw Error(messages::temporary_view, result.name.last()).at(line());
  result.view.column_aliases = optional_name_list();
  for (bool more = accept("with"); more; more = accept(",")) {
    if (!accept("schemabinding")) unsupported("views WITH " + ascii_upper(near()));
    result.view.schema_bound = true;
  }
  expect("as");
  result.view.query = query();
  if (at("with") && at("check", 1)) unsupported("views WITH CHECK OPTION");
  if (at("option")) unsupported("OPTION in a view; give it in the query that reads the view");
  result.text = result.mode == ViewMode::Create ? stored_text(first, "a view", true)
                                                : "CREATE " + stored_text(keyword, "a view", true);
  const bool ended = at(";");
  while (accept(";")) continue;
  if (at_end()) return result;
  if (!ended && peek().kind != Token::Kind::Reserved) fail();
  throw not_alone();
}

Grammar::StatementNode Grammar::select_or_select_into() {
  // The first SELECT of the outermost query is the only one that is a single level down.
  const Override allowed(into_depth_, depth_ + 1);
  syntax::SelectStatement rows = select_statement();
  std::optional<syntax::Name> table = std::exchange(into_, std::nullopt);
  if (!table) return rows;
  return Definition(syntax::CreateTableAs{.name = std::move(*table), .select = std::move(rows)});
}

void Grammar::into_clause() {
  if (depth_ != into_depth_) throw Error(messages::misplaced_into).at(line());
  into_ = name(3);
  optional_filegroup();
}

}  // namespace tarn::tsql
