#include "base/text.h"
#include "tsql/file_messages.h"
#include "tsql/grammar/grammar.h"

// OPENROWSET, COPY INTO, BULK INSERT and external objects. Their options are only gathered here, and checked where they
// are used.
namespace tarn::tsql {
namespace {

using syntax::FileColumn;
using syntax::FileOptions;
using Action = syntax::ChangeExternalObject::Action;

constexpr int64_t max_field = 16'384;

bool at_word(const Cursor& cursor) {
  return cursor.peek().kind == Token::Kind::Word || cursor.peek().kind == Token::Kind::Reserved;
}

void option_value(Cursor& cursor, const std::string& name, FileOptions& options) {
  if (name.ends_with("secret") && !cursor.at_string()) {
    throw Error(messages::secret_not_quoted, "SECRET").at(cursor.line());
  }
  if (cursor.peek().kind == Token::Kind::Variable)
    cursor.unsupported("a variable as the value of " + ascii_upper(name));
  if (cursor.peek().kind == Token::Kind::Symbol) cursor.fail();
  if (!options.emplace(name, cursor.advance().unquoted()).second) {
    throw Error(messages::option_repeated, ascii_upper(name)).at(cursor.line());
  }
}

/// `name = value`, or at the outer level a list of them in `CREDENTIAL = (...)` or `FORMAT_OPTIONS (...)`.
void option_list(Cursor& cursor, FileOptions& options, const std::optional<std::string>& prefix = std::nullopt) {
  do {
    if (!at_word(cursor)) cursor.fail();
    const std::string name = prefix.value_or("") + ascii_lower(cursor.advance().text);
    if (name.starts_with("single_")) cursor.unsupported("OPENROWSET with " + ascii_upper(name));
    if (name != "format_options") cursor.expect("=");
    if (!prefix && cursor.accept("(")) {
      option_list(cursor, options, name == "format_options" ? "" : name + ".");
      cursor.expect(")");
    } else {
      option_value(cursor, name, options);
    }
  } while (cursor.accept(","));
}

FileOptions parenthesized_options(Cursor& cursor) {
  FileOptions options;
  cursor.expect("(");
  option_list(cursor, options);
  cursor.expect(")");
  return options;
}

void place_in_file(Cursor& cursor, FileColumn& column) {
  if (cursor.at_string()) {
    column.path = cursor.advance().unquoted();
  } else if (cursor.peek().kind == Token::Kind::Number) {
    column.field = cursor.unsigned_integer();
    if (column.field < 1 || column.field > max_field) {
      throw Error(messages::field_out_of_range, column.name, max_field).at(cursor.line());
    }
  }
}

/// What follows MASTER KEY.
void skip_master_key_clauses(Cursor& cursor) {
  cursor.accept("force");
  if (cursor.accept("regenerate")) cursor.expect("with");
  if (!cursor.accept_sequence({"encryption", "by", "password", "="})) return;
  if (!cursor.at_string()) throw Error(messages::secret_not_quoted, "PASSWORD").at(cursor.line());
  cursor.advance();
}

catalog::ExternalKind external_kind(Cursor& cursor) {
  if (cursor.accept_sequence({"database", "scoped", "credential"})) return catalog::ExternalKind::Credential;
  if (cursor.accept_sequence({"external", "data", "source"})) return catalog::ExternalKind::DataSource;
  if (cursor.accept_sequence({"external", "file", "format"})) return catalog::ExternalKind::FileFormat;
  cursor.advance();
  cursor.unsupported("EXTERNAL " + ascii_upper(cursor.near()));
}

}  // namespace

std::vector<FileColumn> Grammar::file_columns() {
  expect("(");
  std::vector<FileColumn> columns = list([&] {
    FileColumn column{identifier(), parse_type(*this, 1)};
    if (const std::optional<Collation> own = optional_collation()) column.type = column.type.collated(*own);
    if (!accept("null")) column.nullable = !accept_sequence({"not", "null"});
    place_in_file(*this, column);
    return column;
  });
  expect(")");
  return columns;
}

syntax::OpenRowset Grammar::open_rowset() {
  syntax::OpenRowset result;
  expect("(");
  if (!accept("bulk")) unsupported("OPENROWSET without BULK");
  const bool is_list = accept("(");
  do {
    if (peek().kind == Token::Kind::Variable) unsupported("a variable as the path of OPENROWSET; use sp_executesql");
    result.paths.push_back(string_literal());
  } while (is_list && accept(","));
  if (is_list) expect(")");
  if (accept(",")) option_list(*this, result.options);
  expect(")");
  if (at("with") && at("(", 1) && accept("with")) result.columns = file_columns();
  return result;
}

syntax::CopyInto Grammar::copy_into() {
  syntax::CopyInto result{name(3)};
  if (accept("(")) {
    result.files.columns = list([&] {
      FileColumn column{identifier()};
      result.defaults.push_back(!accept("default") ? nullptr : at("(") ? primary() : constant_or_variable());
      place_in_file(*this, column);
      return column;
    });
    expect(")");
  }
  expect("from");
  result.files.paths = list([&] { return string_literal(); });
  if (at("with") && at("(", 1) && accept("with")) result.files.options = parenthesized_options(*this);
  if (at("option")) {
    syntax::SelectStatement hints;
    query_hints(hints);
    if (hints.as_of) unsupported("FOR TIMESTAMP AS OF in COPY INTO");
  }
  return result;
}

syntax::CopyInto Grammar::bulk_insert() {
  syntax::CopyInto result{.table = name(3), .is_bulk_insert = true};
  expect("from");
  if (peek().kind == Token::Kind::Variable) unsupported("a variable as the path of BULK INSERT; use sp_executesql");
  result.files.paths = {string_literal()};
  if (!accept_sequence({"with", "("})) return result;
  do {
    if (!at_word(*this)) fail();
    const std::string option = ascii_lower(advance().text);
    if (option == "order") {
      // A hint on how the file is sorted.
      key_columns();
    } else if (accept("=")) {
      option_value(*this, option, result.files.options);
    } else {
      result.files.options[option] = "ON";
    }
  } while (accept(","));
  expect(")");
  return result;
}

bool Grammar::at_external_definition() const {
  return at_any({"create", "alter", "drop"}) && (at("external", 1) || (at("master", 1) && at("key", 2)) ||
                                                 (at("database", 1) && at("scoped", 2) && at("credential", 3)));
}

syntax::CreateExternalTable Grammar::create_external_table() {
  if (!accept_sequence({"create", "external", "table"})) fail();
  syntax::CreateExternalTable result{name(3)};
  if (at("(") && at_any({",", ")"}, 2)) {
    result.column_aliases = optional_name_list();
  } else if (at("(")) {
    result.files.columns = file_columns();
  }
  expect("with");
  result.files.options = parenthesized_options(*this);
  for (const char* needed : {"location", "data_source", "file_format"}) {
    if (result.files.options.contains(needed)) continue;
    throw Error(messages::option_missing, "An external table", ascii_upper(needed)).at(line());
  }
  result.files.paths = {result.files.options.extract("location").mapped()};
  result.files.of_external_table = true;
  if (result.files.columns.empty()) {
    expect("as");
    result.select = select_statement();
  } else if (at("as")) {
    unsupported("types in the column list of CREATE EXTERNAL TABLE AS SELECT");
  }
  return result;
}

syntax::Definition Grammar::external_definition() {
  if (at("create") && at("table", 2)) return create_external_table();
  if (at("drop") && at("table", 2) && accept_sequence({"drop", "external"})) {
    syntax::Drop result = drop();
    result.kind = syntax::Drop::Kind::ExternalTable;
    return result;
  }
  syntax::ChangeExternalObject result{at("create") ? Action::Create : at("alter") ? Action::Alter : Action::Drop};
  advance();
  if (accept_sequence({"master", "key"})) {
    skip_master_key_clauses(*this);
    return syntax::ChangeMasterKey{};
  }
  catalog::ExternalObject& object = result.object;
  object.kind = external_kind(*this);
  if (result.action == Action::Drop && accept_sequence({"if", "exists"})) result.action = Action::DropIfExists;
  object.name = identifier();
  if (result.action >= Action::Drop) return result;
  const bool is_credential = object.kind == catalog::ExternalKind::Credential;
  const bool sets = result.action == Action::Alter && !is_credential;
  expect(sets ? "set" : "with");
  if (is_credential || sets) {
    option_list(*this, object.options);
  } else {
    object.options = parenthesized_options(*this);
  }
  return result;
}

}  // namespace tarn::tsql
