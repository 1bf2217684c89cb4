// Plays an autopilot and a ground station on loopback, and follows QGroundControl's steps to find
// a camera's stream. Usage: node ground_station.js DRONE_FEED ARGUMENTS...
'use strict';
const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const dgram = require('node:dgram');
const { on, once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const mavlink = require('node-mavlink');

const { common, minimal } = mavlink;
const REGISTRY = { ...minimal.REGISTRY, ...common.REGISTRY };
const VEHICLE = 42;
const CAMERA = 100;
const STATION = [255, 190];

class Link {
  constructor(socket, Protocol) {
    this.socket = socket;
    this.Protocol = Protocol;
    this.splitter = new mavlink.MavLinkPacketSplitter();
    this.packets = on(this.splitter.pipe(new mavlink.MavLinkPacketParser()), 'data', {
      signal: AbortSignal.timeout(60000),
    });
    this.received = 0;
    socket.on('message', (bytes, peer) => {
      this.peer = peer;
      this.received += 1;
      this.splitter.write(bytes);
    });
  }

  send(sender, message) {
    this.socket.send(new this.Protocol(...sender).serialize(message, 0), this.peer.port, '127.0.0.1');
  }

  // The next message of that class from the system's camera. Only what it sends unasked may come first.
  async next(Message, system = VEHICLE) {
    for (;;) {
      const [{ header, protocol, payload }] = (await this.packets.next()).value;
      const Found = REGISTRY[header.msgid];
      assert.equal(header.compid, CAMERA);
      if (Found === Message && header.sysid === system) return protocol.data(payload, Found);
      assert.ok([minimal.Heartbeat, common.StatusText, common.CommandLong].includes(Found));
    }
  }

  async command(command, first, result, more = {}) {
    const fields = { targetSystem: VEHICLE, targetComponent: CAMERA, command, _param1: first, ...more };
    this.send(STATION, Object.assign(new common.CommandLong(), fields));
    const ack = await this.next(common.CommandAck);
    assert.deepEqual([ack.command, ack.result, ack.targetSystem, ack.targetComponent],
                     [command, result, ...STATION]);
  }

  // Asks in the new way and in the old, as QGroundControl does in turn.
  async request(Message, oldCommand) {
    await this.command(common.MavCmd.REQUEST_MESSAGE, Message.MSG_ID, common.MavResult.ACCEPTED);
    await this.next(Message);
    await this.command(oldCommand, 1, common.MavResult.ACCEPTED);
    return this.next(Message);
  }
}

async function join(link) {
  await link.next(minimal.Heartbeat, 1);
  const autopilot = { type: minimal.MavType.QUADROTOR, autopilot: minimal.MavAutopilot.ARDUPILOTMEGA };
  link.send([VEHICLE, 1], Object.assign(new minimal.Heartbeat(), autopilot));
  assert.equal((await link.next(minimal.Heartbeat)).type, minimal.MavType.CAMERA);
}

// QGroundControl shows the photo button in photo mode, and a switch if there are modes.
async function takePhoto(link) {
  const { ACCEPTED } = common.MavResult;
  assert.ok((await link.request(common.CameraInformation, 521)).flags & common.CameraCapFlags.HAS_MODES);
  assert.equal((await link.request(common.CameraSettings, 522)).modeId, common.CameraMode.IMAGE);
  await link.command(common.MavCmd.SET_CAMERA_MODE, 0, ACCEPTED, { _param2: common.CameraMode.VIDEO });
  assert.equal((await link.request(common.CameraSettings, 522)).modeId, common.CameraMode.VIDEO);
  await link.command(common.MavCmd.IMAGE_START_CAPTURE, 0, ACCEPTED, { _param3: 1 });
  const photo = await link.next(common.CameraImageCaptured);
  assert.deepEqual([photo.imageIndex, photo.captureResult, photo.q], [0, 1, [1, 0, 0, 0]]);
  const status = await link.request(common.CameraCaptureStatus, 527);
  assert.deepEqual([status.imageStatus, status.videoStatus, status.imageCount], [0, 1, 1]);
  return 'took a photo';
}

async function discover(link, check) {
  const camera = await link.request(common.CameraInformation, 521);
  assert.equal(camera.flags, common.CameraCapFlags.HAS_VIDEO_STREAM);
  assert.equal(String.fromCharCode(...camera.modelName).replaceAll('\0', ''), 'drone-feed');
  assert.equal((await link.request(common.CameraSettings, 522)).modeId, common.CameraMode.VIDEO);
  assert.equal((await link.request(common.StorageInformation, 525)).storageCount, 0);
  assert.equal((await link.request(common.CameraCaptureStatus, 527)).videoStatus, 0);
  await link.command(common.MavCmd.IMAGE_START_CAPTURE, 0, common.MavResult.UNSUPPORTED);

  const stream = await link.request(common.VideoStreamInformation, 2504);
  for (const report of [stream, await link.request(common.VideoStreamStatus, 2505)]) {
    assert.deepEqual(
      [report.streamId, report.flags, report.resolutionH, report.resolutionV, report.framerate, report.bitrate],
      [1, common.VideoStreamStatusFlags.RUNNING, 320, 240, 25, 2500000]);
  }
  assert.deepEqual([stream.count, stream.encoding], [1, common.VideoStreamEncoding.H264]);
  assert.equal(link.splitter.validPackages, link.received, 'every message decodes');
  check(stream);
  return `found ${common.VideoStreamType[stream.type]} ${stream.uri}`;
}

async function loopbackSocket() {
  const socket = dgram.createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  return socket.unref();
}

async function trial(Protocol, outputs, steps) {
  const socket = await loopbackSocket();
  const link = new Link(socket, Protocol);
  const [program, ...rest] = process.argv.slice(2);
  const feed = spawn(program, [...rest, ...outputs, '--mavlink', `127.0.0.1:${socket.address().port}`],
                     { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    await once(feed.stdout, 'data', { signal: AbortSignal.timeout(60000) });
    await join(link);
    console.log(`${Protocol.NAME}: ${await steps(link)}; all ${link.received} messages decoded`);
  } finally {
    if (feed.kill()) await once(feed, 'exit');
  }
}

async function main() {
  await trial(mavlink.MavLinkProtocolV2, ['--rtsp', '127.0.0.1:0'], (link) => discover(link, (stream) => {
    assert.equal(stream.type, common.VideoStreamType.RTSP);
    execFileSync('ffmpeg', ['-nostdin', '-v', 'error', '-rtsp_transport', 'tcp', '-i', stream.uri,
                            '-frames:v', '5', '-f', 'null', '-'], { timeout: 60000 });
  }));
  const { port } = (await loopbackSocket()).address();
  await trial(mavlink.MavLinkProtocolV1, ['--rtsp', 'off', '--udp', `127.0.0.1:${port}`], (link) => discover(link, (stream) => {
    assert.deepEqual([stream.type, stream.uri], [common.VideoStreamType.RTPUDP, String(port)]);
  }));
  const folder = fs.mkdtempSync(`${os.tmpdir()}/ground-station-`);
  await trial(mavlink.MavLinkProtocolV2, ['--record', `${folder}/clips`, '--sightings', `${folder}/seen`, '--rtsp', '127.0.0.1:0'],
              takePhoto).finally(() => fs.rmSync(folder, { recursive: true }));
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
