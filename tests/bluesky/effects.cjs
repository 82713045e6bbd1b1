// Reads a JSON list of label definitions; one with only an identifier stands for a label of the protocol.
// Prints what Bluesky's moderation code does with each, on each kind of subject, for a new subscriber.
const fs = require('node:fs')
const api = require('@atproto/api')

const [LABELER, AUTHOR] = ['did:example:labeler', 'did:example:author']
const URIS = {
  post: `at://${AUTHOR}/app.bsky.feed.post/1`,
  account: AUTHOR,
  profile: `at://${AUTHOR}/app.bsky.actor.profile/self`,
  list: `at://${AUTHOR}/app.bsky.graph.list/1`,
  feed: `at://${AUTHOR}/app.bsky.feed.generator/1`,
}

function effect(definition, kind) {
  const labels = [{ src: LABELER, uri: URIS[kind], val: definition.identifier }]
  const isOnAuthor = kind === 'account' || kind === 'profile'
  const author = { did: AUTHOR, handle: 'author.test', labels: isOnAuthor ? labels : [] }
  const record = { uri: URIS[kind], author, creator: author, record: {}, labels: isOnAuthor ? [] : labels }
  const options = {
    userDid: definition.identifier === '!no-unauthenticated' ? undefined : 'did:example:reader',
    labelDefs: { [LABELER]: definition.blurs ? [api.interpretLabelValueDefinition(definition, LABELER)] : [] },
    prefs: {
      adultContentEnabled: false,
      labels: api.DEFAULT_LABEL_SETTINGS,
      labelers: [{ did: LABELER, labels: {} }],
      mutedWords: [],
      hiddenPosts: [],
    },
  }
  const moderate = { list: api.moderateUserList, feed: api.moderateFeedGenerator }[kind] ?? api.moderatePost
  const [ofRecord, ofProfile] = [moderate(record, options), api.moderateProfile(author, options)]
  const listed = ofRecord.ui('contentList')
  if (listed.filter) return 'hidden'
  if (listed.blur) return 'warning'
  if (ofRecord.ui('contentMedia').blur) return 'media'
  if (ofProfile.ui('displayName').blur) return 'name'
  if (ofProfile.ui('avatar').blur) return 'avatar'
  return [listed, ofProfile.ui('profileView')].some((ui) => ui.alert || ui.inform) ? 'badge' : 'nothing'
}

const definitions = JSON.parse(fs.readFileSync(0))
console.log(JSON.stringify(definitions.map((definition) => Object.keys(URIS).map((kind) => effect(definition, kind)))))
