// Every stored row. Ids below 20 are shared with X's "Under the Hood" and must keep their meaning.
// Fields of our own are numbered from 20.

// daily_eligible_posts
struct UthDailyEligiblePost {
  1: optional i64 userId
  2: optional i32 authoredYyyymmdd
  3: optional i64 count
}

// daily_post_labels
struct UthDailyPostLabel {
  1: optional i64 userId
  2: optional i32 authoredYyyymmdd
  3: optional string label
  4: optional i64 carried
  5: optional i64 removed
  6: optional i32 asOfYyyymmdd
  7: optional i32 observationAgeDays
  8: optional bool isFinal
  9: optional i32 postObservationDays
  // X's later branch holds a list under this id. A decoder skips it by its type.
  10: optional string source
  // Logical ids, newest first and at most 500, and when each of them was written.
  20: optional list<i64> postIds
  21: optional list<i64> postTimesMs
  // Set on takedowns only, whose label is the reason. Empty for a reason that has no countries.
  22: optional list<string> countryCodes
}

// daily_account_labels
struct UthDailyAccountLabel {
  1: optional i64 userId
  2: optional i32 dayYyyymmdd
  3: optional string label
  20: optional string source
  21: optional list<string> countryCodes
}

// daily_late_labels: posts past their window that first got the label on this day.
struct UthDailyLateLabel {
  1: optional i64 userId
  2: optional i32 dayYyyymmdd
  3: optional string label
  4: optional string source
  5: optional i64 count
}

// daily_id_texts: with text ids, the text of each user who has a row of that day, and of each post that one lists.
struct UthDailyIdText {
  1: optional i64 userId
  2: optional i32 dayYyyymmdd
  // Not set for the user's own text.
  3: optional i64 postId
  4: optional string text
}

struct UthDayCount {
  1: optional i32 dayOfMonth
  2: optional i64 count
}

struct UthDayCarriedRemoved {
  1: optional i32 dayOfMonth
  2: optional i64 carried
  3: optional i64 removed
}

// The three days are yyyymmdd.
struct UthDaysIncluded {
  1: optional i64 snapshotEpoch
  2: optional i32 firstCoveredDay
  3: optional i32 completeThroughDay
  4: optional i64 generatedAtMs
  5: optional i32 postObservationDays
  6: optional i32 finalThroughDay
}

struct UthPostLabelAggregate {
  1: optional string label
  2: optional list<UthDayCarriedRemoved> days
  // X's later branch holds a list under this id. A decoder skips it by its type.
  3: optional string source
  4: optional list<i64> postIds
  20: optional list<i64> postTimesMs
  21: optional list<string> countryCodes
}

struct UthSourceDays {
  1: optional string source
  2: optional list<i32> days
}

struct UthAccountLabelAggregate {
  1: optional string label
  2: optional list<i32> activeDays
  3: optional list<string> countryCodes
  // An active day that is in none of these has no source.
  20: optional list<UthSourceDays> sourceDays
}

struct UthLateLabelAggregate {
  1: optional string label
  2: optional string source
  3: optional list<UthDayCount> days
}

// peer_rates: how often one cohort had one label. Rates are in hundredths of a percent, cut.
struct UthPeerRates {
  1: optional i32 monthBucket
  // post or account
  2: optional string kind
  // The catalog's name.
  3: optional string label
  4: optional string followers
  5: optional string posts
  6: optional i64 accounts
  7: optional i32 mean
  8: optional i32 p10
  9: optional i32 p25
  10: optional i32 p50
  11: optional i32 p75
  12: optional i32 p90
  13: optional i32 p99
}

struct UthPostUrl {
  1: optional i64 postId
  2: optional string url
}

struct UthPostText {
  1: optional i64 postId
  2: optional string text
}

// Set in every row of a warehouse with text ids, and in no other.
struct UthIdTexts {
  1: optional string user
  2: optional list<UthPostText> posts
}

// Always empty here. Kept so that X's values decode whole.
struct UthBrandSafetyAggregate {
  1: optional i32 category
  2: optional list<UthDayCount> days
}

struct UthUserMonthKey {
  1: required i64 userId
  2: required i32 monthBucket
}

// The serving value.
struct UthUserMonthAggregate {
  1: optional i32 monthBucket
  2: optional UthDaysIncluded daysIncluded
  3: optional list<UthDayCount> eligiblePostAgg
  4: optional list<UthPostLabelAggregate> postLabelAgg
  5: optional list<UthAccountLabelAggregate> accountLabelAgg
  6: optional list<UthBrandSafetyAggregate> brandSafetyAgg
  20: optional list<UthLateLabelAggregate> lateLabelAgg
  // In the value of user -1 only.
  21: optional list<UthPeerRates> peers
  22: optional list<UthPostUrl> postUrls
  23: optional UthIdTexts idTexts
  // Set where eligiblePostAgg may lack posts that have no label.
  30: optional bool onlyLabelledPosts
  // In the value of user -1 only. Each is one of uth_idl.caveats.Caveat.
  31: optional list<string> caveats
}

// user_months
struct UthUserMonthAggregateRow {
  1: optional i64 userId
  2: optional i32 monthBucket
  3: optional UthDaysIncluded daysIncluded
  4: optional list<UthDayCount> eligiblePostAgg
  5: optional list<UthPostLabelAggregate> postLabelAgg
  6: optional list<UthAccountLabelAggregate> accountLabelAgg
  7: optional list<UthBrandSafetyAggregate> brandSafetyAgg
  20: optional list<UthLateLabelAggregate> lateLabelAgg
  21: optional UthIdTexts idTexts
}

// daily_actions: what happened on a day that bears on decisions. recent_actions: the same, since the last day run.
struct UthDailyAction {
  // Not set for a snapshot, nor for an unplaced action.
  1: optional i64 userId
  2: optional i32 dayYyyymmdd
  // One of uth_idl.decisions.Action.
  3: optional string action
  4: optional i64 timeMs
  5: optional string label
  6: optional string source
  7: optional i64 expiresMs
  // Whether it is an apply that starts a decision, should the label not be in force.
  8: optional bool mayStart
  // The logical post.
  9: optional i64 postId
  10: optional string postIdText
  // Not set where only the post's author is known.
  11: optional i64 postCreatedMs
  // A hash of the id that the action names, if that is an edit or was not found.
  12: optional i64 versionKey
  // The time of the account snapshot that it comes from. Its day is then that of the snapshot.
  13: optional i64 snapshotMs
  // Not set for the kind `post`.
  14: optional string postKind
  // Where the label holds: a community, or a takedown's country.
  15: optional string scope
  // True or not set. A takedown's label is its reason.
  16: optional bool isTakedown
  17: optional string reason
  18: optional string url
  // The start of the decision that an appeal names.
  19: optional i64 decidedMs
  20: optional string userIdText
  // The rule or the model, with its version. It must not leave the warehouse.
  40: optional string detector
  // The notice or the order that led to it, like notice:41.
  41: optional string ledBy
}

// erased_posts: so that an action on one, which names no author, is not taken for a stranger's.
struct UthErasedPost {
  // As an action's versionKey.
  1: optional i64 postKey
}

struct UthDecisionStep {
  1: optional i64 timeMs
  2: optional bool isApply
  3: optional i64 expiresMs
  4: optional string source
}

// decisions
struct UthDecision {
  1: optional i64 userId
  // Not set for a decision on an account.
  2: optional i64 postId
  3: optional string postIdText
  4: optional i64 postCreatedMs
  5: optional string label
  6: optional string source
  7: optional i64 startedMs
  // Set only while it is in force.
  8: optional i64 expiresMs
  9: optional bool isConfirmed
  10: optional i64 endedMs
  // 99991231 while it is in force.
  11: optional i32 endedYyyymmdd
  // One of uth_idl.decisions.Ending.
  12: optional string endedAs
  // The source of the remove.
  13: optional string endedBy
  // The actions that changed it, in order. They give its state at any earlier time.
  14: optional list<UthDecisionStep> steps
  // Those of the post's edits.
  15: optional list<i64> versionKeys
  16: optional string postKind
  17: optional string scope
  18: optional bool isTakedown
  // These two are those of the action that started it.
  19: optional string reason
  20: optional string url
  // When an action `confirm` first found it in force.
  21: optional i64 confirmedMs
  22: optional string userIdText
  // These too.
  40: optional string detector
  41: optional string ledBy
}

// audits: a row for each audit and stratum.
struct UthAuditStratum {
  1: optional string audit
  2: optional string label
  3: optional i32 firstYyyymmdd
  4: optional i32 lastYyyymmdd
  // Not set for the posts that never had the label.
  5: optional string source
  6: optional string detector
  7: optional i64 population
  8: optional i32 drawn
  9: optional i32 yes
  10: optional i32 no
  // The rest is of the whole audit.
  11: optional i32 unsure
  12: optional i64 scoredMs
  13: optional bool hasAllPosts
}

// audit_items: the posts that were drawn, each with its stratum.
struct UthAuditItem {
  1: optional i64 userId
  2: optional string audit
  3: optional i32 lastYyyymmdd
  4: optional i32 number
  // As the sheet has it.
  5: optional string postIdText
  6: optional string source
  7: optional string detector
}

struct UthServedDecision {
  1: optional i64 postCreatedMs
  2: optional i64 postId
  3: optional string postIdText
  4: optional string url
  5: optional string source
  6: optional i64 startedMs
  7: optional i64 expiresMs
  8: optional i64 endedMs
  9: optional string endedAs
  10: optional string postKind
  11: optional string scope
  12: optional string reason
  13: optional bool isDeleted
}

// A decision in a person's history.
struct UthHistoryEntry {
  1: optional string label
  2: optional bool isTakedown
  3: optional UthServedDecision decision
  4: optional string endedBy
  5: optional bool isConfirmed
  // These are of its newest appeal.
  6: optional i64 appealOpenedMs
  7: optional i64 appealClosedMs
  8: optional bool isAppealGranted
  // Hashes that stand for its start, its end and the closing of that appeal, each once it has happened.
  9: optional i64 startKey
  10: optional i64 endKey
  11: optional i64 closingKey
  // The same for the last time that a person gave it another end, with that time.
  12: optional i64 newEndKey
  13: optional i64 newEndMs
}

// The serving value of the history.
struct UthUserHistory {
  1: optional list<UthHistoryEntry> entries
  2: optional string userIdText
}

// Every such key of a person's history, in order.
struct UthUserChanges {
  1: optional list<i64> keys
}

struct UthLabelDecisions {
  // One of uth_idl.decisions.Listing.
  1: optional string listing
  2: optional string label
  3: optional i64 count
  // Those of the newest posts.
  4: optional list<UthServedDecision> decisions
  5: optional bool isTakedown
  // Of all that are counted and will run out, listed or not.
  6: optional list<i64> expiriesMs
}

// The serving value of the standing, and of the states of a month's posts.
struct UthUserDecisions {
  1: optional list<UthLabelDecisions> labels
  // These are set in the value of user -1 only. The digest stands for the publish that wrote it.
  2: optional i32 asOfYyyymmdd
  3: optional bool hasTextIds
  4: optional i64 digest
  // The first day on which a feed that usually has rows had none, if that has lasted through asOf.
  5: optional i32 silentSinceYyyymmdd
  // The last millisecond that was taken in.
  6: optional i64 asOfMs
  // Each is one of uth_idl.caveats.Caveat.
  7: optional list<string> caveats
  // Retention has deleted the decisions that ended by this day.
  8: optional i32 expiredThroughYyyymmdd
}

// changed_users: those whose decisions may have changed since the standing was last published.
struct UthChangedUser {
  1: optional i64 userId
  // Of a post of theirs that is concerned, in days since 1970.
  2: optional i32 postCreatedDay
}

// reports
struct UthReportRow {
  1: optional i64 userId
  2: optional i32 monthBucket
  3: optional string reportJson
  4: optional string userIdText
}

// runs: how many rows of one dataset met one fate in one run.
struct UthRunCount {
  1: optional string runId
  2: optional i64 startedAtMs
  3: optional string job
  4: optional i32 fromYyyymmdd
  5: optional i32 toYyyymmdd
  6: optional string dataset
  7: optional string fate
  // Set on counted apply events only: automated, manual, llm or unknown.
  8: optional string source
  9: optional i64 rows
  // How many of these rows name a union member that maps to no source.
  10: optional i64 unmapped
}

// rejects: where bad rows are and what is wrong with them, never what they hold.
struct UthReject {
  1: optional string runId
  2: optional i64 startedAtMs
  3: optional string dataset
  4: optional string file
  5: optional string field
  6: optional string reason
  7: optional i64 rows
}
