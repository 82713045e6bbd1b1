// Runs a labeler of @skyware/labeler on loopback: in the file of the first argument, with as many labels as the second.
// Prints its address, and then a line for each subscription that it is asked for.
const [dbPath, count] = process.argv.slice(2)

async function main() {
  const { LabelerServer } = await import(`${process.env.NODE_PATH}/@skyware/labeler/dist/index.js`)
  const server = new LabelerServer({ did: 'did:example:labeler', signingKey: '11'.repeat(32), dbPath })
  await server.createLabel({ uri: 'did:example:1', val: 'spam', cts: '2025-01-01T00:00:00Z' })
  await server.db.execute({
    sql: `WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
      INSERT INTO labels (src, uri, val, cts, sig) SELECT src, 'did:example:' || n, val, cts, sig FROM labels, numbers`,
    args: [Number(count)],
  })
  server.app.server.prependListener('upgrade', (request) => console.log(request.url))
  server.start({ host: '127.0.0.1', port: 0 }, (_, address) => console.log(address))
}

main()
