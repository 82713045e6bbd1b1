// The input datasets. The readers take field names, types and `required` from here.
// A number whose name ends in Id is an id, and one that ends in Ms or Msec is UTC epoch milliseconds.
// Fields from 20 are not looked for in the input: the readers fill them in.
// Those from 40 are read only where `columns` maps them.

struct BotMakerAction {
  1: optional i64 ruleId
}

struct ToolAction {
  1: optional string agentTool
  2: optional string actorLdap
}

struct GrokAnnotationAction {
  1: optional string source
}

// Who applied a label. Only the member's name is looked at; what it holds is private.
union SafetyLabelSource {
  1: BotMakerAction botMakerAction
  2: ToolAction toolAction
  3: GrokAnnotationAction grokAnnotationAction
}

struct SafetyLabel {
  1: optional i64 createdAtMsec
  2: optional i64 expiresAtMsec
  3: optional SafetyLabelSource safetyLabelSource
}

// posts
struct Post {
  1: required i64 tweetId
  2: required i64 userId
  3: optional i64 initialTweetId
  4: optional i64 shareSourceTweetId
  5: optional bool nullcast
  6: optional bool nsfwAdmin
  7: optional i64 createdAtMsec
  8: optional bool isRepost
  9: optional string postKind
}

// label_events
struct LabelEvent {
  1: required i64 tweetId
  2: required string labelType
  3: required string actionType
  4: optional i64 timestampMs
  5: optional SafetyLabel label
  6: optional string source
  7: optional i64 postAuthorId
  8: optional string postKind
  9: optional string postUrl
  10: optional string publicReason
  15: optional string noticeId
  16: optional string orderId
  40: optional string detector
}

// label_snapshot
struct LabelSnapshotRow {
  1: required i64 tweetId
  2: required string labelType
  3: optional i64 createdAtMsec
  4: optional i64 expiresAtMsec
  5: optional string postKind
}

// account_label_events
struct AccountLabelEvent {
  1: required i64 userId
  2: required string label
  3: required string actionType
  4: required i64 timestampMs
  5: optional i64 expiresAtMsec
  6: optional SafetyLabelSource safetyLabelSource
  7: optional string source
  8: optional string labelScope
  9: optional string publicReason
  15: optional string noticeId
  16: optional string orderId
  40: optional string detector
}

// account_label_snapshot
struct AccountLabelSnapshotRow {
  1: required i64 userId
  2: required string label
  3: required i64 createdAtMsec
  4: optional i64 expiresAtMsec
  5: optional i64 snapshotAtMsec
}

// users
struct User {
  1: required i64 userId
  2: required i64 createdAtMsec
  3: optional bool suspended
  4: optional bool deactivated
  5: optional bool erased
  6: optional i64 followers
  20: optional string userIdText
}

// takedown_events: each has a tweetId or a userId.
struct TakedownEvent {
  1: required string reason
  2: required string actionType
  3: required i64 timestampMs
  4: optional i64 tweetId
  5: optional i64 userId
  6: optional string country
  7: optional string postKind
  15: optional string noticeId
  16: optional string orderId
}

// appeal_events: each has a tweetId or a userId.
struct AppealEvent {
  1: required string actionType
  2: required i64 timestampMs
  3: optional i64 tweetId
  4: optional i64 userId
  5: optional string label
  6: optional string postKind
  7: optional string labelScope
  8: optional i64 decidedAtMsec
}

// notices: those under Article 16 of the EU's Digital Services Act.
struct Notice {
  1: required string noticeId
  2: required i64 receivedAtMsec
  3: optional string category
  4: optional string keyword
  5: optional i32 items
  6: optional bool isTrustedFlagger
  // Whether no person handled it.
  7: optional bool isAutomated
}

// orders: those of a Member State's authority.
struct Order {
  1: required string orderId
  2: required i64 receivedAtMsec
  3: optional string category
  4: optional string keyword
  5: optional i32 items
  6: required string country
  // Otherwise it is one to act against illegal content.
  7: optional bool isForInformation
  8: optional i64 acknowledgedAtMsec
  9: optional i64 doneAtMsec
}

// post_links: where a post can be seen, if its id does not say.
struct PostLink {
  1: required i64 tweetId
  2: required i64 userId
  3: required string url
  4: optional string postKind
  // Its author has deleted it, so a label on it limits nothing.
  5: optional bool isDeleted
}

// completeness: whether `posts` has all posts of a user and a time, or only labelled ones.
// A row without a userId is about everyone, and one without times about all time.
struct Completeness {
  1: required bool isComplete
  2: optional i64 userId
  3: optional i64 fromMs
  4: optional i64 untilMs
  // How many posts the user has in that time. The row holds only for a month that was built with so many.
  5: optional i64 posts
}

// What `uth import daily` reads: the original's three daily datasets, with the field ids of rows.thrift.

// daily_eligible_posts
struct DailyEligiblePost {
  1: required i64 userId
  2: required i32 authoredYyyymmdd
  3: required i64 count
}

// daily_post_labels
struct DailyPostLabel {
  1: required i64 userId
  2: required i32 authoredYyyymmdd
  3: required string label
  4: required i64 carried
  5: optional i64 removed
  6: required i32 asOfYyyymmdd
  7: optional i32 observationAgeDays
  8: optional bool isFinal
  9: optional i32 postObservationDays
  10: optional string source
}

// daily_account_labels
struct DailyAccountLabel {
  1: required i64 userId
  2: required i32 dayYyyymmdd
  3: required string label
}
