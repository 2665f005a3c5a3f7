<template>
  <div :class="inline ? 'im-controls im-inline' : 'im-controls'">
    <component
      v-for="section in sections"
      :is="section.title ? 'details' : 'div'"
      :key="key(section)"
      :open="isOpen(section)"
      class="im-section"
      @toggle="$set(opened, key(section), $event.target.open)"
    >
      <summary v-if="section.title">
        <i v-if="section.colour" :style="{ background: section.colour }"></i>
        <b>{{ section.title }}</b>
        <span>{{ section.summary }}</span>
      </summary>
      <div
        v-for="row in section.rows"
        :key="row.controls[0].name"
        :class="['im-row', { 'im-indented': row.indented, 'im-wrong': row.error }]"
        :title="row.help"
      >
        <span class="im-label">{{ row.label }}</span>
        <template v-for="control in row.controls">
          <select
            v-if="control.kind === 'select'"
            :key="control.name"
            :aria-label="control.name"
            @change="change(control, $event.target.value)"
          >
            <option
              v-for="option in control.options"
              :key="option"
              :value="option"
              :selected="option === shown(control)"
            >{{ option }}</option>
          </select>
          <input
            v-else-if="control.kind === 'checkbox'"
            type="checkbox"
            :key="control.name"
            :aria-label="control.name"
            :checked="shown(control)"
            @change="change(control, $event.target.checked)"
          />
          <button
            v-else-if="control.kind === 'button'"
            :key="control.name"
            :aria-label="control.name"
            @click="act({ name: control.name, value: null })"
          >{{ control.value }}</button>
          <label v-else-if="control.kind === 'file'" :key="control.name" class="im-upload">
            {{ control.placeholder }}
            <input type="file" :aria-label="control.name" @change="upload(control, $event.target)" />
          </label>
          <input
            v-else
            type="text"
            spellcheck="false"
            :key="control.name"
            :aria-label="control.name"
            :aria-invalid="Boolean(row.error)"
            :placeholder="control.placeholder"
            :value="shown(control)"
            @input="$set(typed, control.name, $event.target.value)"
            @change="change(control, $event.target.value)"
          />
        </template>
        <div v-if="row.error" class="im-error">{{ row.error }}</div>
      </div>
      <p v-if="!section.title && section.summary">{{ section.summary }}</p>
    </component>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ typed: {}, sent: {}, opened: {} }),
  watch: {
    // The server's values take over, except where someone is still typing.
    sections() {
      const pending = ([name, value]) => this.sent[name] !== value;
      this.typed = Object.fromEntries(Object.entries(this.typed).filter(pending));
      this.sent = {};
    },
  },
  methods: {
    key: (section) => (section.colour ? "group " : "") + section.title,
    isOpen(section) {
      return section.rows.some((row) => row.error) || (this.opened[this.key(section)] ?? section.open);
    },
    shown(control) {
      return this.typed[control.name] ?? control.value;
    },
    change(control, value) {
      this.$set(this.typed, control.name, value);
      this.sent[control.name] = value;
      this.act({ name: control.name, value });
    },
    // One byte past the limit is enough for the server to refuse the file.
    async upload(control, input) {
      const [file] = input.files;
      if (!file) return;
      const content = await file.slice(0, control.value + 1).arrayBuffer();
      input.value = "";
      this.act({ name: control.name, value: file.name }, [content]);
    },
  },
};
</script>
