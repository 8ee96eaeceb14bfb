// A viewer's end of one connection: the handshake, the ordered stream, and windowed input.

import { type Bytes, concat, fromJson, integerAt, ProtocolError, toInteger, toJson } from "./encoding";
import { Opener, Sealer } from "./frames";
import { newSecret, SECRET_SIZE, type SessionKeys } from "./keys";
import {
  Down,
  INPUT_CHUNK,
  INPUT_WINDOW,
  MAX_SNAPSHOT,
  NOTHING_YET,
  PICTURE_FIRST,
  positioned,
  type Size,
  Up,
} from "./messages";
import { Goodbye, Packet, packet, viewerHello } from "./packets";
import { Receipts } from "./window";

export interface State {
  name: string;
  viewers: string[];
  viewer_count: number;
  holder: string | null;
  mine: boolean;
  /** Nobody else has held the lease since. */
  was_mine: boolean;
  turn: number;
  exit_code: number | null;
  end_offset: number | null;
}

/** Where a viewer's stream goes. */
export interface Display {
  output(size: Size, data: Bytes): void;
  snapshot(size: Size, data: Bytes, skipped: number): void;
  /** Resolves when all that it was given is on the screen. */
  drained(): Promise<void>;
  stateChanged(state: State): void;
  hostOffline(): void;
  latencyMeasured(milliseconds: number): void;
}

export class Viewer {
  state: State | null = null;
  private readonly nonce = newSecret();
  private readonly receipts = new Receipts();
  private leftAt: number | null = null; // the offset before pictures were drawn
  private tookAtTurn?: number;
  private epoch = 0;
  private upstream?: Sealer;
  private direct?: Opener;
  private broadcast?: Opener;
  private sending = Promise.resolve();
  private snapshot: Bytes = new Uint8Array();
  private queued: Bytes = new Uint8Array();
  private inputSent = 0;
  private inputDone = 0;
  private keysEnd = 0;

  /** `offset` is where an earlier connection stopped. */
  constructor(
    private readonly keys: SessionKeys,
    private readonly send: (data: Bytes) => void,
    private readonly display: Display,
    private readonly name: string,
    private size: Size,
    public offset: number | null,
  ) {
    this.sendInOrder(keys.relayToken().then((token) => viewerHello(token, this.nonce)));
  }

  get mayType(): boolean {
    return this.keys.writeSecret !== null && this.state?.end_offset === null;
  }

  /** Nobody once this viewer has asked to take the lease, since its keys follow that request. */
  get otherHolder(): string | null {
    const { state } = this;
    return state && !state.mine && state.turn !== this.tookAtTurn ? state.holder : null;
  }

  /** The process has ended and all of its output is here. */
  get finished(): boolean {
    return this.offset !== null && this.offset === this.state?.end_offset;
  }

  get queuedInput(): number {
    return this.queued.length;
  }

  /** If the link broke now, some of what was typed might never arrive. */
  get keysInDoubt(): boolean {
    return Math.min(this.keysEnd, this.inputSent + this.queued.length) > this.inputDone;
  }

  /** Take one packet. Wait for it before giving the next. */
  async receive(data: Bytes): Promise<void> {
    const kind = data[0];
    if (kind === Packet.BROADCAST || kind === Packet.DIRECT) {
      const opener = kind === Packet.BROADCAST ? this.broadcast : this.direct;
      if (!opener) throw new ProtocolError("a frame came before its key");
      await this.handle(await opener.open(data), kind === Packet.DIRECT);
      const tag = this.receipts.consumed(data);
      if (tag) void this.display.drained().then(() => this.send(packet(Packet.ACK, tag)));
    } else if (kind === Packet.CHALLENGE && !this.upstream) {
      await this.introduce(integerAt(data, 1, 4), data.subarray(5));
    } else if (kind === Packet.BEHIND) {
      await this.display.drained();
      this.sync();
    } else if (kind === Packet.WAITING) {
      this.display.hostOffline();
    } else {
      throw kind === Packet.GOODBYE ? Goodbye.parse(data) : new ProtocolError("the relay sent an unexpected packet");
    }
  }

  /** Nobody misses a lost report of the focus or the mouse. */
  type(data: Bytes, isReport = false): void {
    if (!this.mayType) return;
    if (data.length === 1 && data[0] === 3 && this.queued.length) {
      // Ctrl-C must not wait behind a paste that the program is not reading.
      this.queued = new Uint8Array();
      this.command(Up.INTERRUPT);
    } else {
      this.queued = concat([this.queued, data]);
      if (!isReport) this.keysEnd = this.inputSent + this.queued.length;
      this.sendInput();
    }
  }

  resize(size: Size): void {
    this.size = size;
    if (this.mayType) this.seal(Up.RESIZE, toInteger(size.rows, 2), toInteger(size.cols, 2));
  }

  command(kind: number): void {
    if (!this.mayType) return;
    if (kind === Up.TAKE) this.tookAtTurn = this.state?.turn;
    this.seal(kind);
  }

  ping(): void {
    this.seal(Up.PING, toInteger(Math.round(performance.now() * 1000), 8));
  }

  private async introduce(epoch: number, challenge: Bytes): Promise<void> {
    const kind = this.keys.writeSecret ? Packet.CONTROL : Packet.WATCH;
    this.epoch = epoch;
    this.direct = new Opener(await this.keys.directKey(epoch, this.nonce, challenge));
    this.upstream = new Sealer(kind, await this.keys.upstreamKey(epoch, this.nonce, challenge));
    this.seal(Up.INTRODUCE, toJson({ name: this.name, ...this.size }));
    this.sync();
    this.ping();
  }

  private sync(): void {
    this.broadcast = undefined;
    this.snapshot = new Uint8Array();
    this.seal(Up.SYNC, toInteger(this.offset ?? (this.leftAt === null ? PICTURE_FIRST : NOTHING_YET), 8));
  }

  private async handle(message: Bytes, direct: boolean): Promise<void> {
    const kind = message[0];
    if (kind === Down.OUTPUT) {
      this.output(message);
    } else if (kind === Down.SNAPSHOT_PART || kind === Down.SNAPSHOT) {
      this.snapshotPart(message);
    } else if (!direct) {
      throw new ProtocolError("a private message was broadcast");
    } else if (kind === Down.FOLLOW) {
      const key = await this.keys.broadcastKey(this.epoch, message.subarray(1, 1 + SECRET_SIZE));
      this.broadcast = new Opener(key, integerAt(message, 1 + SECRET_SIZE, 8));
    } else if (kind === Down.PICTURE) {
      this.picture(message);
    } else if (kind === Down.ASK_AGAIN) {
      await this.display.drained();
      this.sync();
    } else if (kind === Down.STATE) {
      const first = !this.state;
      this.state = fromJson<State>(message.subarray(1));
      if (this.otherHolder) this.queued = new Uint8Array();
      if (first) this.resize(this.size); // the window may have changed since the introduction
      this.display.stateChanged(this.state);
    } else if (kind === Down.PONG) {
      this.display.latencyMeasured(performance.now() - integerAt(message, 1, 8) / 1000);
    } else if (kind === Down.INPUT_DONE) {
      this.inputDone = integerAt(message, 1, 8);
      this.sendInput();
    } else {
      throw new ProtocolError("the host sent an unknown message");
    }
  }

  private output(message: Bytes): void {
    const { offset, size, data } = positioned(message);
    if (this.offset === null || offset > this.offset) throw new ProtocolError("output is missing");
    // The broadcast may start before this viewer's snapshot was cut.
    const fresh = data.subarray(this.offset - offset);
    if (fresh.length || offset === this.offset) {
      this.offset += fresh.length;
      this.display.output(size, fresh);
    }
  }

  /** The screen then matches no offset, so only a snapshot can follow. */
  private picture(message: Bytes): void {
    const { size, data } = positioned(message);
    [this.leftAt, this.offset] = [this.offset ?? this.leftAt, null];
    this.display.output(size, data);
  }

  private snapshotPart(message: Bytes): void {
    const { offset, size, data } = positioned(message);
    this.snapshot = concat([this.snapshot, data]);
    if (this.snapshot.length > MAX_SNAPSHOT) throw new ProtocolError("a snapshot is too large");
    if (message[0] === Down.SNAPSHOT) {
      this.display.snapshot(size, this.snapshot, offset - (this.offset ?? this.leftAt ?? offset));
      this.snapshot = new Uint8Array();
      this.offset = offset;
    }
  }

  private sendInput(): void {
    while (this.queued.length && this.state && this.inputSent - this.inputDone < INPUT_WINDOW) {
      const chunk = this.queued.subarray(0, INPUT_CHUNK);
      this.queued = this.queued.subarray(INPUT_CHUNK);
      this.inputSent += chunk.length;
      this.seal(Up.INPUT, toInteger(this.state.turn, 4), chunk);
    }
  }

  private seal(kind: number, ...parts: Bytes[]): void {
    if (this.upstream) this.sendInOrder(this.upstream.seal(packet(kind, ...parts)));
  }

  private sendInOrder(data: Promise<Bytes>): void {
    this.sending = this.sending.then(async () => this.send(await data));
  }
}
