#include "base/text.h"
#include "tsql/grammar/grammar.h"

// Keys, indexes and statistics. An option that only steers SQL Server's storage or sampling has no effect.
namespace tarn::tsql {
namespace {

using catalog::Constraint;

/// Any of UNIQUE, CLUSTERED or NONCLUSTERED, and COLUMNSTORE.
void index_kind(Cursor& cursor, Constraint& index) {
  if (cursor.accept("unique")) index.kind = Constraint::Kind::UniqueIndex;
  index.layout.clustered = cursor.at("clustered");
  cursor.accept_any({"clustered", "nonclustered"});
  index.layout.columnstore = cursor.accept("columnstore");
}

void sampling_options(Cursor& cursor) {
  if (!cursor.accept("with")) return;
  do {
    if (cursor.accept("sample")) {
      cursor.unsigned_integer();
      if (!cursor.accept_any({"percent", "rows"})) cursor.fail();
    } else if (!cursor.accept_any({"fullscan", "resample", "norecompute", "all", "columns", "index"})) {
      cursor.unsupported("the statistics option " + ascii_upper(cursor.near()));
    }
  } while (cursor.accept(","));
}

}  // namespace

Constraint Grammar::key_columns(Constraint key) {
  expect("(");
  do {
    key.columns.push_back(identifier());
    if (at("desc")) key.layout.descending.push_back(key.columns.size() - 1);
    accept_any({"asc", "desc"});
  } while (accept(","));
  expect(")");
  return key;
}

bool Grammar::index_options() {
  bool replaces = false;
  // SQL Server 2000 wrote them without parentheses.
  const auto at_bare_option = [&](std::string_view before) {
    return at(before) && at_any({"fillfactor", "pad_index", "drop_existing", "ignore_dup_key", "sort_in_tempdb",
                                 "statistics_norecompute"},
                                1);
  };
  for (bool more = at_bare_option("with"); more; more = at_bare_option(",")) {
    advance();
    if (at("ignore_dup_key")) unsupported("the index option IGNORE_DUP_KEY");
    replaces |= at("drop_existing");
    advance();
    if (accept("=")) unsigned_integer();
  }
  if (accept_sequence({"with", "("})) {
    do {
      if (accept_sequence({"ignore_dup_key", "=", "off"})) continue;
      const bool is_replacement = at("drop_existing");
      if (!accept_any({"pad_index", "fillfactor", "statistics_norecompute", "allow_row_locks", "allow_page_locks",
                       "drop_existing", "optimize_for_sequential_key", "sort_in_tempdb", "online", "data_compression",
                       "maxdop", "compression_delay"})) {
        unsupported("the index option " + ascii_upper(near()));
      }
      expect("=");
      if (is_replacement) replaces = at("on");
      advance();
    } while (accept(","));
    expect(")");
  }
  optional_filegroup();
  return replaces;
}

Constraint Grammar::index_columns(Constraint index) {
  if (index.layout.columnstore && index.kind == Constraint::Kind::UniqueIndex)
    unsupported("unique columnstore indexes");
  if (!index.layout.columnstore || !index.layout.clustered) index = key_columns(std::move(index));
  if (accept("include")) index.layout.included = key_columns().columns;
  if (accept("where")) {
    const Token& first = peek();
    condition();
    index.expression = stored_text(first, "a filter", false);
  }
  return index;
}

Constraint Grammar::inline_index(const std::string& column) {
  Constraint index{.kind = Constraint::Kind::Index, .name = identifier()};
  index_kind(*this, index);
  if (column.empty() || at("(")) {
    index = index_columns(std::move(index));
  } else {
    index.columns = {column};
  }
  index_options();
  return index;
}

syntax::CreateIndex Grammar::create_index() {
  const bool statistics = accept("statistics");
  Constraint index{.kind = statistics ? Constraint::Kind::Statistics : Constraint::Kind::Index};
  if (!statistics) {
    index_kind(*this, index);
    expect("index");
  }
  index.name = identifier();
  expect("on");
  syntax::CreateIndex result{name(3), index_columns(std::move(index))};
  if (statistics) {
    sampling_options(*this);
  } else {
    result.replaces = index_options();
  }
  return result;
}

syntax::DropIndexes Grammar::drop_indexes() {
  syntax::DropIndexes result{.statistics = at("statistics")};
  advance();
  result.if_exists = accept_sequence({"if", "exists"});
  result.indexes = list([&] {
    syntax::Name written = name();
    std::string index = written.last();
    written.parts.pop_back();
    if (!written.parts.empty()) return std::pair{written, index};
    expect("on");
    written = name(3);
    index_options();
    return std::pair{written, index};
  });
  return result;
}

syntax::RenewStructures Grammar::alter_index() {
  std::string index = accept("all") ? std::string() : identifier();
  expect("on");
  syntax::RenewStructures result{name(3), std::move(index)};
  if (!accept_any({"rebuild", "reorganize"})) unsupported("ALTER INDEX " + ascii_upper(near()));
  index_options();
  return result;
}

syntax::RenewStructures Grammar::update_statistics() {
  syntax::RenewStructures result{name(3)};
  if (at_name() && !at("throw")) {
    identifier();
  } else if (!at_parenthesized_query()) {
    optional_name_list();
  }
  sampling_options(*this);
  return result;
}

}  // namespace tarn::tsql
