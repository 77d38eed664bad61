// The part of the browsers' API that the extension uses, for the type checker.

type Verdict = { ok: true } | { ok: false; error: { code: string; message: string } };

interface Emitter<Listener> {
  addListener(listener: Listener): void;
}

interface Port {
  sender: { origin: string; frameId: number };
  /** Firefox's place for what Chromium puts in `lastError`. */
  error?: { message: string };
  onMessage: Emitter<(message: any) => void>;
  onDisconnect: Emitter<() => void>;
  postMessage(message: object): void;
  disconnect(): void;
}

interface Origins {
  origins: string[];
}

declare const chrome: {
  i18n: { getMessage(name: string, substitutions?: string[]): string };
  permissions: {
    getAll(): Promise<Origins>;
    contains(permission: Origins): Promise<boolean>;
    request(permission: Origins): Promise<boolean>;
    onAdded: Emitter<() => void>;
    onRemoved: Emitter<() => void>;
  };
  runtime: {
    lastError?: { message: string };
    connect(): Port;
    connectNative(name: string): Port;
    onConnect: Emitter<(port: Port) => void>;
    onInstalled: Emitter<() => void>;
    onStartup: Emitter<() => void>;
    onMessage: Emitter<(message: string, sender: object, reply: (verdict: Verdict | null) => void) => boolean>;
  };
  scripting: {
    executeScript(injection: { target: { tabId: number }; files: string[] }): Promise<unknown>;
    registerContentScripts(scripts: { id: string; js: string[]; matches: string[]; runAt: string }[]): Promise<void>;
    unregisterContentScripts(): Promise<void>;
  };
  tabs: {
    query(filter: { active: boolean; currentWindow: boolean }): Promise<{ id: number; url: string }[]>;
    sendMessage(tab: number, message: string, options: { frameId: number }): Promise<Verdict | null>;
  };
};

declare var isLookingForCodes: boolean | undefined;
