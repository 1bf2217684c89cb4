// Compares each reading that drone-feed takes from a log with what node-mavlink reads there. The
// first log is written here, with what the real ones lack.
// Usage: node compare_logs.js PRINT_LOG SCRATCH_FILE LOG...
'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const mavlink = require('node-mavlink');

const { ardupilotmega, common, minimal, standard } = mavlink;
const REGISTRY = { ...minimal.REGISTRY, ...standard.REGISTRY, ...common.REGISTRY, ...ardupilotmega.REGISTRY };
const DEGREE = Math.PI / 180;

const angles = (w, x, y, z) => [
  Math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)), Math.asin(2 * (w * y - x * z)),
  Math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))].map((angle) => angle / DEGREE);
const gps = (m) => ['gps', m.fixType >= 3, m.satellitesVisible, m.eph / 100, m.hAcc / 1e3];

const READINGS = {
  GLOBAL_POSITION_INT: (m) => (m.lat || m.lon) &&
    ['position', m.lat / 1e7, m.lon / 1e7, m.relativeAlt / 1e3, m.alt / 1e3, m.vx / 100, m.vy / 100, m.vz / 100],
  ATTITUDE: (m) => ['attitude', m.roll / DEGREE, m.pitch / DEGREE, m.yaw / DEGREE],
  MOUNT_STATUS: (m) => ['gimbal', m.pointingB / 100, m.pointingA / 100, m.pointingC / 100, 0],
  MOUNT_ORIENTATION: (m) => ['gimbal', m.roll, m.pitch, m.yaw, 0],
  GIMBAL_DEVICE_ATTITUDE_STATUS: (m) => ['gimbal', ...angles(...m.q), m.flags === common.GimbalDeviceFlags.YAW_IN_EARTH_FRAME],
  ATTITUDE_QUATERNION: (m) => ['attitude', ...angles(m.q1, m.q2, m.q3, m.q4)],
  CAMERA_FOV_STATUS: (m) => ['zoom', m.hfov],
  HOME_POSITION: (m) => (m.latitude || m.longitude) && ['home', m.latitude / 1e7, m.longitude / 1e7, m.altitude / 1e3],
  TERRAIN_REPORT: (m) => m.spacing && (m.lat || m.lon) &&
    ['terrain', m.lat / 1e7, m.lon / 1e7, m.terrainHeight, m.currentHeight, m.spacing],
  GPS_RAW_INT: gps,
  GPS2_RAW: gps,
  SYSTEM_TIME: (m) => m.timeUnixUsec && ['clock', Number(m.timeUnixUsec)],
  SYS_STATUS: (m) => m.voltageBattery && ['battery', m.voltageBattery / 1e3],
  RC_CHANNELS: (m) => ['channels', ...Array.from({ length: 18 }, (_, i) => (i < m.chancount ? m[`chan${i + 1}Raw`] : 0))],
};

// Its own reader of logs loses some packets, so it is given one at a time.
function* packetsOf(log) {
  for (let at = 8; at + 2 < log.length;) {
    const end = at + log[at + 1] + (log[at] === 0xfe ? 8 : 12 + 13 * (log[at + 2] & 1));
    yield log.subarray(at, end);
    at = end + 8;
  }
}

function readings(file) {
  const found = [];
  for (const bytes of packetsOf(fs.readFileSync(file))) {
    const checked = new mavlink.MavLinkPacketSplitter().end(bytes).read();
    if (!checked) continue;
    const { header, protocol, payload } = new mavlink.MavLinkPacketParser().end(checked).read();
    const Message = REGISTRY[header.msgid];
    if (!READINGS[Message?.MSG_NAME]) continue;
    const message = protocol.data(payload, Message);
    const reading = READINGS[Message.MSG_NAME](message);
    const device = message.gimbalDeviceId ?? message.cameraDeviceId;
    if (reading) found.push(reading);
    if (device > 1) found.push(['device', device]);
  }
  return found;
}

function writeLog(file) {
  const messages = [
    [common.GpsRawInt, { fixType: 6, satellitesVisible: 21, eph: 64, hAcc: 14 }],
    [common.Gps2Raw, { fixType: 3, satellitesVisible: 9, eph: 120, hAcc: 2500 }],
    [common.AttitudeQuaternion, { q1: 0.8, q2: -0.2, q3: 0.4, q4: 0.4 }],
    [common.CameraFovStatus, { hfov: 15.5, cameraDeviceId: 3 }],
    [common.HomePosition, { latitude: -335000000, longitude: -702500000, altitude: 612500, q: [1, 0, 0, 0] }],
    [common.TerrainReport, { lat: 445000000, lon: -715000000, spacing: 100, terrainHeight: 412.5, currentHeight: 61.25 }],
    [common.MountOrientation, { roll: 1.5, pitch: -60, yaw: 33 }],
    [common.GimbalDeviceAttitudeStatus, { q: [0.8, 0.2, -0.4, 0.4], flags: 64 }],
    [common.GimbalDeviceAttitudeStatus, { q: [0.4, -0.2, -0.4, -0.8], flags: 32, gimbalDeviceId: 2 }],
  ];
  const stamp = Buffer.from('0006400000000000', 'hex');
  fs.writeFileSync(file, Buffer.concat(messages.flatMap(([Message, fields]) => [
    stamp, new mavlink.MavLinkProtocolV2(1, 1).serialize(Object.assign(new Message(), fields), 0)])));
}

function main() {
  const [program, ...logs] = process.argv.slice(2);
  writeLog(logs[0]);
  for (const log of logs) {
    const theirs = readings(log);
    const ours = execFileSync(program, [log], { maxBuffer: 1e8 }).toString().trim().split('\n');
    assert.equal(ours.length, theirs.length);
    ours.forEach((line, i) => {
      const [kind, ...values] = line.split(' ');
      const tolerance = log === logs[0] ? 1e-5 : 1e-9;  // a quaternion of floats is not of length 1
      const same = kind === theirs[i][0] && values.every((value, j) => Math.abs(value - theirs[i][j + 1]) < tolerance);
      assert.ok(same, `${line} is not ${theirs[i].join(' ')}`);
    });
    console.log(`${log}: all ${ours.length} readings are equal`);
  }
}

main();
