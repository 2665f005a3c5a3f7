<template>
  <span hidden></span>
</template>

<script>
module.exports = {
  watch: {
    count() {
      const href = URL.createObjectURL(new Blob([this.content]));
      Object.assign(document.createElement("a"), { href, download: this.filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    },
  },
};
</script>
