#include "viewer-cli/commands/listing_command.h"

#include <unistd.h>

#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"

namespace shaderlog::cli {

Column RunIdColumn(const Filter& filter) {
  return {"RUN", NamesSeveralRuns(filter) ? Column::kNumber : Column::kHidden};
}

Syntax ListingCommand::Declare() { return {WithFilters({ListingFormatFlag(json_)}, terms_)}; }

int ListingCommand::Execute(const Endpoints& endpoints) {
  filter_ = Filter::Parse(terms_);
  Client client = ConnectOrLaunch(endpoints);
  Output out(STDOUT_FILENO);
  Listing listing(out, Columns());
  List(client, listing);
  listing.Flush();
  return 0;
}

}  // namespace shaderlog::cli
