// Runs the reference PLC directory, PDS, AppView and Ozone, with their clock set to the time in the first argument.
// Prints their addresses as a line of JSON, and then answers each line of stdin, which is a command, with a line.
const dns = require('node:dns')
const net = require('node:net')
const readline = require('node:readline')

// The servers would listen on every interface, and could look up any name.
const LOCAL_NAMES = ['localhost', '127.0.0.1', process.env.SITE_NAME]
const listen = net.Server.prototype.listen
net.Server.prototype.listen = function (port, ...rest) {
  const place = typeof port === 'object' ? { ...port, host: '127.0.0.1' } : { port: port ?? 0, host: '127.0.0.1' }
  return listen.call(this, place, ...rest.filter((argument) => typeof argument === 'function'))
}
dns.lookup = (name, options, done = options) => {
  if (!LOCAL_NAMES.includes(name)) return process.nextTick(done, new Error(`${name} is not local`))
  process.nextTick(done, null, ...(options?.all ? [[{ address: '127.0.0.1', family: 4 }]] : ['127.0.0.1', 4]))
}
dns.promises.resolveTxt = async () => []

// Only a month that has ended gets a report, so the tests need a past.
const realNow = Date.now
let offset = Number(process.argv[2]) - realNow()
const now = () => realNow() + offset
globalThis.Date = new Proxy(Date, {
  construct: (target, values, kind) => Reflect.construct(target, values.length ? values : [now()], kind),
  get: (target, name) => (name === 'now' ? now : target[name]),
})

async function main() {
  const network = await require('@atproto/dev-env').TestNetwork.create({ dbPostgresSchema: 'uth' })
  const commands = {
    setClock: (ms) => void (offset = ms - realNow()),
    addModerator: (did) => network.ozone.addModeratorDid(did),
    processAll: () => network.processAll(),
    runScheduled: () => network.ozone.daemon.ctx.scheduledActionProcessor.findAndExecuteScheduledActions(),
  }
  console.log(JSON.stringify({ plc: network.plc.url, pds: network.pds.url }))
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...values] = JSON.parse(line)
    await commands[name](...values)
    console.log('done')
  }
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(error)
    process.exit(1)
  },
)
