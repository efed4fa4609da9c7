#include "viewer-cli/commands/listing_command.h"

#include <unistd.h>

#include <algorithm>

#include "lib/base/spelling.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"

namespace shaderlog::cli {

Column RunIdColumn(const Filter& filter) {
  return {"RUN", NamesSeveralRuns(filter) ? Column::kNumber : Column::kHidden};
}

Syntax ListingCommand::Declare() { return {WithFilters(FormFlags(), terms_)}; }

std::vector<Flag> ListingCommand::FormFlags() {
  Flag fields = FieldsFlag(fields_);
  fields.help = "Only these columns, each named after a field of the JSON form";
  return {ListingFormatFlag(json_), std::move(fields)};
}

void ListingCommand::CheckFields() const {
  const std::vector<std::string_view> words = Split(FieldNames(), ' ');
  const std::vector<std::string> names(words.begin(), words.end());
  for (const std::string& field : fields_) {
    if (std::ranges::count(names, field) != 0) continue;
    Fail<UsageError>("--fields: no field is called '{}'; {}", field,
                     SpellingHint(field, names, "there are " + Join(names, ", ")));
  }
}

int ListingCommand::Execute(const Endpoints& endpoints) {
  filter_ = Filter::Parse(terms_);
  CheckFields();
  Client client = ConnectOrLaunch(endpoints);
  Output out(STDOUT_FILENO);
  Listing listing = fields_.empty() ? Listing(out, Columns()) : Listing(out, fields_, json_);
  json_ |= !fields_.empty();
  List(client, listing);
  listing.Flush();
  return 0;
}

}  // namespace shaderlog::cli
