#include "base/text.h"
#include "tsql/grammar/access.h"
#include "tsql/grammar/definition_messages.h"
#include "tsql/grammar/grammar.h"

// CREATE TABLE and ALTER TABLE. A clause that only lays out SQL Server's storage cannot change an answer, so it is
// accepted and has no effect.
namespace tarn::tsql {
namespace {

using syntax::ConstraintDeclaration;
using syntax::TableElements;
using ConstraintKind = catalog::Constraint::Kind;

/// The length of varchar in a declaration that gives none.
constexpr int declared_length = 1;

int64_t signed_integer(Cursor& cursor) {
  if (cursor.accept("-")) return -cursor.unsigned_integer();
  cursor.accept("+");
  return cursor.unsigned_integer();
}

catalog::Identity identity_arguments(Cursor& cursor) {
  catalog::Identity identity;
  if (!cursor.accept("(")) return identity;
  identity.seed = signed_integer(cursor);
  cursor.expect(",");
  identity.step = signed_integer(cursor);
  cursor.expect(")");
  return identity;
}

catalog::ReferentialAction referential_action(Cursor& cursor) {
  using enum catalog::ReferentialAction;
  if (cursor.accept("cascade")) return Cascade;
  if (cursor.accept_sequence({"set", "null"})) return SetNull;
  if (cursor.accept_sequence({"set", "default"})) return SetDefault;
  if (!cursor.accept_sequence({"no", "action"})) cursor.fail();
  return None;
}

void referential_actions(Cursor& cursor, catalog::Constraint& key) {
  const bool deletes_first = cursor.accept_sequence({"on", "delete"});
  if (deletes_first) key.on_delete = referential_action(cursor);
  if (cursor.accept_sequence({"on", "update"})) key.on_update = referential_action(cursor);
  if (!deletes_first && cursor.accept_sequence({"on", "delete"})) key.on_delete = referential_action(cursor);
}

/// A string, or what Spark allows without quotes: a dotted name, a number, true or false.
std::string property_text(Cursor& cursor) {
  if (cursor.at_string() || cursor.peek().kind == Token::Kind::Number) return cursor.advance().unquoted();
  if (cursor.at_any({"true", "false"})) return ascii_lower(cursor.advance().text);
  return cursor.name().to_string();
}

catalog::Properties property_values(Cursor& cursor) {
  catalog::Properties properties;
  cursor.expect("(");
  do {
    const std::string key = property_text(cursor);
    cursor.expect("=");
    properties[key] = property_text(cursor);
  } while (cursor.accept(","));
  cursor.expect(")");
  return properties;
}

void table_option(Cursor& cursor) {
  if (cursor.accept_sequence({"distribution", "="})) {
    if (cursor.accept("hash")) {
      if (cursor.optional_name_list().empty()) cursor.fail();
    } else if (!cursor.accept_any({"round_robin", "replicate"})) {
      cursor.fail();
    }
  } else if (cursor.accept_sequence({"data_compression", "="})) {
    if (!cursor.accept_any({"none", "row", "page"})) cursor.fail();
  } else if (!cursor.accept("heap") && !cursor.accept_sequence({"clustered", "columnstore", "index"})) {
    cursor.unsupported("the table option " + ascii_upper(cursor.near()));
  }
}

std::vector<syntax::DropElement> dropped_elements(Cursor& cursor) {
  // COLUMN, CONSTRAINT and IF EXISTS hold for the names that follow them, up to the next COLUMN or CONSTRAINT.
  syntax::DropElement element;
  return cursor.list([&] {
    if (cursor.at_any({"column", "constraint"})) {
      element = {.is_column = cursor.at("column")};
      cursor.advance();
    }
    if (cursor.accept_sequence({"if", "exists"})) element.if_exists = true;
    element.name = cursor.identifier();
    return element;
  });
}

catalog::SetProperties removed_properties(Cursor& cursor) {
  catalog::SetProperties change;
  cursor.accept_sequence({"if", "exists"});
  cursor.expect("(");
  for (const std::string& key : cursor.list([&] { return property_text(cursor); })) change.properties[key].reset();
  cursor.expect(")");
  return change;
}

}  // namespace

void Grammar::optional_filegroup() {
  if (!accept_any({"on", "textimage_on"})) return;
  if (at("(", 1) && !at_any({"select", "with"}, 2)) unsupported("partition schemes");
  if (!accept("primary")) identifier();
}

syntax::Definition Grammar::create_table() {
  if (at("if") && at("not", 1)) unsupported("CREATE TABLE IF NOT EXISTS; write IF OBJECT_ID('name') IS NULL before it");
  syntax::Name table = name(3);
  if (accept_sequence({"as", "clone", "of"})) {
    syntax::CloneTable clone{std::move(table), name(3)};
    if (accept("at")) clone.as_of = timestamp_literal();
    return clone;
  }
  if (at("(") && !(at_name(1) && at_any({",", ")"}, 2))) {
    advance();
    TableElements elements;
    do {
      table_element(elements);
    } while (accept(",") && !at(")"));
    expect(")");
    syntax::CreateTable result{std::move(table), std::move(elements)};
    result.properties = table_options(result.layout);
    return result;
  }
  syntax::CreateTableAs result{std::move(table), optional_name_list()};
  result.properties = table_options(result.layout);
  expect("as");
  result.select = select_statement();
  return result;
}

catalog::Properties Grammar::table_options(catalog::TableLayout& layout) {
  optional_filegroup();
  optional_filegroup();
  if (accept_sequence({"with", "("})) {
    do {
      if (!layout_clause(layout)) table_option(*this);
    } while (accept(","));
    expect(")");
  }
  layout_clause(layout);
  if (at_any({"using", "location"})) unsupported("CREATE TABLE with " + ascii_upper(near()));
  catalog::Properties properties = accept("tblproperties") ? property_values(*this) : catalog::Properties();
  layout_clause(layout);
  return properties;
}

bool Grammar::at_constraint() const {
  return at_any({"constraint", "primary", "unique", "foreign", "references", "check", "default", "index"});
}

void Grammar::table_element(TableElements& elements) {
  if (at("period") && at("for", 1)) unsupported("PERIOD FOR SYSTEM_TIME");
  if (at_constraint()) {
    elements.constraints.push_back(constraint(""));
  } else {
    elements.columns.push_back(column_declaration(elements.constraints));
  }
}

syntax::ColumnDeclaration Grammar::column_declaration(std::vector<ConstraintDeclaration>& constraints) {
  syntax::ColumnDeclaration column{identifier()};
  if (accept("as")) {
    const Token& first = peek();
    value();
    column.computed = {stored_text(first, "a computed column", false)};
    column.computed->persisted = accept("persisted");
    if (column.computed->persisted && accept_sequence({"not", "null"})) column.nullable = false;
    while (at_constraint() && !at("default")) constraints.push_back(constraint(column.name));
    return column;
  }
  column.type = parse_type(*this, declared_length);
  if (at("collate") && !column.type.is_text()) {
    throw Error(messages::collate_on_non_text, type_name(column.type.id)).at(line());
  }
  while (true) {
    if (const std::optional<Collation> own = optional_collation()) column.type = column.type.collated(*own);
    if (at("null") || (at("not") && at("null", 1))) {
      if (column.nullable) throw Error(messages::repeated_nullability, column.name).at(line());
      column.nullable = !accept("not");
      advance();
    } else if (accept("identity")) {
      if (column.identity) throw Error(messages::repeated_clause, column.name, "IDENTITY").at(line());
      column.has_seed = at("(");
      column.identity = identity_arguments(*this);
    } else if (at_constraint()) {
      constraints.push_back(constraint(column.name));
    } else if (accept("masked")) {
      column.mask = mask_clause(*this);
    } else if (at_any({"filestream", "generated", "encrypted", "hidden"})) {
      unsupported("the column option " + ascii_upper(near()));
    } else if (!accept_any({"sparse", "rowguidcol"}) && !accept_sequence({"not", "for", "replication"})) {
      return column;
    }
  }
}

ConstraintDeclaration Grammar::constraint(const std::string& column) {
  if (accept("index")) return {inline_index(column)};
  ConstraintDeclaration result;
  catalog::Constraint& declared = result.constraint;
  if (accept("constraint")) declared.name = identifier();
  const auto own_columns = [&] {
    if (column.empty() || (at("(") && !at_parenthesized_query())) {
      declared = key_columns(declared);
    } else {
      declared.columns = {column};
    }
  };
  if (accept("default")) {
    declared.kind = ConstraintKind::Default;
    const Token& first = peek();
    result.expression = value();
    declared.expression = stored_text(first, "a default", false);
    if (column.empty()) expect("for");
    declared.columns = {column.empty() ? identifier() : column};
    result.with_values = accept_sequence({"with", "values"});
    return result;
  }
  if (accept("check")) {
    declared.kind = ConstraintKind::Check;
    accept_sequence({"not", "for", "replication"});
    expect("(");
    const Token& first = peek();
    result.expression = condition();
    declared.expression = stored_text(first, "a check", false);
    expect(")");
  } else if (const bool unique = accept("unique"); unique || accept_sequence({"primary", "key"})) {
    declared.kind = unique ? ConstraintKind::Unique : ConstraintKind::PrimaryKey;
    declared.layout.clustered = accept("clustered") || (!accept("nonclustered") && !unique);
    accept_any({"asc", "desc"});
    own_columns();
    index_options();
  } else {
    declared.kind = ConstraintKind::ForeignKey;
    if (!accept_sequence({"foreign", "key"}) && column.empty()) fail();
    own_columns();
    expect("references");
    result.referenced = name(3);
    if (!at_parenthesized_query()) declared.referenced_columns = optional_name_list();
    referential_actions(*this, declared);
    accept_sequence({"not", "for", "replication"});
  }
  declared.enforced = !accept_sequence({"not", "enforced"});
  return result;
}

syntax::Definition Grammar::alter_table() {
  syntax::AlterTable result{name(3)};
  if (accept("rebuild")) {
    index_options();
    return syntax::RenewStructures{result.name};
  }
  if (accept_sequence({"set", "(", "lock_escalation", "="})) {
    if (!accept_any({"auto", "table", "disable"})) fail();
    expect(")");
    return syntax::RenewStructures{result.name};
  }
  if (accept("with")) {
    result.checks_rows = at("check");
    if (!accept_any({"check", "nocheck"})) fail();
  }
  if (accept("add")) {
    TableElements elements;
    do {
      table_element(elements);
    } while (accept(","));
    // It may also come after the column's other clauses.
    if (at("with") && at("values", 1) && !elements.constraints.empty()) {
      elements.constraints.back().with_values = accept_sequence({"with", "values"});
    }
    result.action = std::move(elements);
  } else if (accept("drop")) {
    result.action = dropped_elements(*this);
  } else if (accept_sequence({"alter", "column"})) {
    if (at_any({"add", "drop"}, 1)) unsupported("ALTER COLUMN with " + ascii_upper(peek(1).text));
    std::vector<ConstraintDeclaration> constraints;
    const syntax::ColumnDeclaration column = column_declaration(constraints);
    if (column.identity) unsupported("IDENTITY in ALTER COLUMN");
    if (column.computed) unsupported("AS in ALTER COLUMN; drop the column and add it again");
    if (!constraints.empty()) unsupported("constraints in ALTER COLUMN; use ADD CONSTRAINT");
    result.action = column;
  } else if (const bool enable = at("check"); accept_any({"check", "nocheck"})) {
    expect("constraint");
    result.action = syntax::SwitchConstraints{
        enable, accept("all") ? std::vector<std::string>() : list([&] { return identifier(); })};
  } else if (accept_sequence({"set", "tblproperties"})) {
    const catalog::Properties values = property_values(*this);
    result.action = catalog::SetProperties{{values.begin(), values.end()}};
  } else if (accept_sequence({"unset", "tblproperties"})) {
    result.action = removed_properties(*this);
  } else if (at("cluster")) {
    catalog::TableLayout layout;
    if (!accept_sequence({"cluster", "by", "none"}) && !layout_clause(layout)) fail();
    result.action = std::move(layout);
  } else if (at("rename")) {
    unsupported("ALTER TABLE RENAME; use sp_rename");
  } else if (at_any({"set", "switch", "enable", "disable"})) {
    unsupported("ALTER TABLE " + ascii_upper(near()));
  } else {
    fail();
  }
  return result;
}

}  // namespace tarn::tsql
